//! Opens a sealed page's results from the command line, with nothing but its link.

use std::io::Read;

use base64::Engine;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::lock::Ticket;
use super::logs::RunIndex;
use super::portable::Portable;
use crate::export::Credit;
use crate::judge::Run;
use crate::results::Results;
use crate::share::Key;

/// The most that is read of one file, or unpacked from one part.
const MAX_BYTES: u64 = 2 << 30;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum LinkError {
    #[error("cannot load {place}: {cause}")]
    Load { place: String, cause: String },
    #[error("that page is not sealed")]
    #[diagnostic(help(
        "public results are in the lab's repository, or among the page's downloads"
    ))]
    NotSealed,
    #[error("the link's key does not open that page")]
    #[diagnostic(help("copy the whole link, in quotes; if it was replaced, ask for a new one"))]
    WrongKey,
    #[error("that page has no results for the command line")]
    #[diagnostic(help("use the link to one experiment, or the page's downloads"))]
    NoResults,
    #[error("a part of that page was altered or damaged")]
    Damaged,
}

impl crate::base::diagnostic::Cause for LinkError {}

pub struct Linked {
    pub credit: Credit,
    pub results: Results,
    parts: Parts,
    logs: String,
}

struct Parts {
    /// The page's folder, with its closing slash.
    folder: String,
    key: Key,
}

fn load(place: &str) -> Result<String, LinkError> {
    let failure = |cause: &dyn std::error::Error| LinkError::Load {
        place: place.to_owned(),
        cause: cause.to_string(),
    };
    if !place.starts_with("http://") && !place.starts_with("https://") {
        let path = url::Url::parse(place).ok().and_then(|url| url.to_file_path().ok());
        return std::fs::read_to_string(path.unwrap_or(place.into()))
            .map_err(|error| failure(&error));
    }
    let text = crate::base::web::text(place, None, std::time::Duration::from_secs(300), MAX_BYTES);
    text.map_err(|error| failure(&error))
}

impl Parts {
    fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T, LinkError> {
        let name: crate::base::id::Id = name.parse().map_err(|_| LinkError::Damaged)?;
        let script = load(&format!("{}data/{name}.js", self.folder))?;
        let read = || {
            let sealed = base64::prelude::BASE64_STANDARD.decode(script.split('"').nth(3)?).ok()?;
            let (packed, mut json) =
                (self.key.open(name.to_string().as_bytes(), &sealed)?, Vec::new());
            flate2::read::GzDecoder::new(&packed[..])
                .take(MAX_BYTES)
                .read_to_end(&mut json)
                .ok()?;
            serde_json::from_slice(&json).ok()
        };
        read().ok_or(LinkError::Damaged)
    }
}

impl Linked {
    /// `link` is an address or a path, and a fragment with the key. Only the former is ever sent.
    pub fn open(link: &str) -> Result<Linked, LinkError> {
        let (page, fragment) = link.trim().rsplit_once('#').unwrap_or((link.trim(), ""));
        let page = match page.ends_with(".html") {
            true => page.to_owned(),
            false => format!("{}/index.html", page.trim_end_matches('/')),
        };
        let html = load(&page)?;
        let tickets =
            html.split_once("data-tickets=\"").and_then(|(_, rest)| rest.split('"').next());
        let tickets = tickets.ok_or(LinkError::NotSealed)?;
        let key = fragment.split('&').find_map(|pair| Key::parse(pair.strip_prefix("key=")?));
        let ticket = key.and_then(|key| Ticket::find(tickets, &key)).ok_or(LinkError::WrongKey)?;
        let folder = page[..page.rfind('/').map_or(0, |at| at + 1)].to_owned();
        let parts = Parts { folder, key: Key::parse(&ticket.key).ok_or(LinkError::Damaged)? };

        let portable: Portable = parts.json(&ticket.results.ok_or(LinkError::NoResults)?)?;
        let (credit, results, logs) = portable.open().ok_or(LinkError::Damaged)?;
        Ok(Linked { credit, results, parts, logs })
    }

    /// A run's plans and logs with their titles, as far as the page has them.
    pub fn files(&self, run: &Run) -> Result<Vec<(String, String)>, LinkError> {
        #[derive(Deserialize)]
        struct DetailsFile {
            runs: Vec<Details>,
        }
        #[derive(Deserialize)]
        struct Details {
            files: Vec<(String, String)>,
        }

        let index: RunIndex = self.parts.json(&self.logs)?;
        let (shard, place) =
            index.find(self.results.layout.place(run.cell)).ok_or(LinkError::Damaged)?;
        let details = self.parts.json::<DetailsFile>(shard)?.runs.into_iter().nth(place);
        Ok(details.ok_or(LinkError::Damaged)?.files)
    }
}
