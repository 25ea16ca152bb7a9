//! Registry logins, from Docker's configuration file and its credential helpers.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use bollard::auth::DockerCredentials;
use docker_credential::DockerCredential;
use serde::Deserialize;
use serde::de::IgnoredAny;

/// Docker Hub's key in the configuration file.
const HUB: &str = "https://index.docker.io/v1/";

fn server(reference: &str) -> &str {
    match reference.split_once('/') {
        Some(("docker.io" | "index.docker.io", _)) => HUB,
        Some((host, _)) if host.contains(['.', ':']) || host == "localhost" => host,
        _ => HUB,
    }
}

fn for_server(server: &str) -> Option<DockerCredentials> {
    let base = DockerCredentials { serveraddress: Some(server.into()), ..Default::default() };
    Some(match docker_credential::get_credential(server).ok()? {
        DockerCredential::IdentityToken(token) => {
            DockerCredentials { identitytoken: Some(token), ..base }
        }
        DockerCredential::UsernamePassword(user, password) => {
            DockerCredentials { username: Some(user), password: Some(password), ..base }
        }
    })
}

pub fn for_image(reference: &str) -> Option<DockerCredentials> {
    for_server(server(reference))
}

/// Every login, since a Dockerfile may start from an image of any registry.
pub fn all() -> Option<HashMap<String, DockerCredentials>> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Config {
        auths: BTreeMap<String, IgnoredAny>,
        cred_helpers: BTreeMap<String, IgnoredAny>,
    }
    let home = || Some(std::env::home_dir()?.join(".docker"));
    let folder = std::env::var_os("DOCKER_CONFIG").map(PathBuf::from).or_else(home)?;
    let config: Config =
        serde_json::from_slice(&std::fs::read(folder.join("config.json")).ok()?).ok()?;
    let servers = config.auths.into_keys().chain(config.cred_helpers.into_keys());
    Some(servers.filter_map(|server| for_server(&server).map(|login| (server, login))).collect())
}
