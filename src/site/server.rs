//! Serves a site from memory to this computer alone.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};

use super::Memory;

/// Gives a new site if the lab or its results have changed since the last call.
type Rebuild = dyn FnMut() -> Result<Option<Memory>, String> + Send;

struct Served {
    site: Memory,
    rebuild: Box<Rebuild>,
}

/// Runs until the process is stopped. Each request for a page first calls `rebuild`.
pub fn serve(listener: TcpListener, site: Memory, rebuild: Box<Rebuild>) -> std::io::Result<()> {
    listener.set_nonblocking(true)?;
    let served = Arc::new(Mutex::new(Served { site, rebuild }));
    let router = axum::Router::new().fallback(axum::routing::get(answer)).with_state(served);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime
        .block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await })
}

async fn answer(
    State(served): State<Arc<Mutex<Served>>>,
    headers: HeaderMap,
    uri: Uri,
) -> Response {
    // Another site's page could otherwise read the preview by pointing its own name at this address.
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    if !matches!(
        host.rsplit_once(':').map_or(host, |(name, _)| name),
        "localhost" | "127.0.0.1" | "[::1]"
    ) {
        return (StatusCode::FORBIDDEN, "Open the preview at localhost.\n").into_response();
    }
    let path = percent_encoding::percent_decode_str(uri.path()).decode_utf8_lossy();
    let index = if path.ends_with('/') { "index.html" } else { "" };
    let path = format!("{}{index}", path.strip_prefix('/').unwrap_or_default());
    let mut served = served.lock().expect("no holder panics");
    if path.ends_with(".html") {
        match (served.rebuild)() {
            Ok(Some(site)) => served.site = site,
            Ok(None) => {}
            Err(error) => return (StatusCode::INTERNAL_SERVER_ERROR, error).into_response(),
        }
    }
    match served.site.get(&path) {
        Some(content) => {
            let kind = mime_guess::from_path(&path).first_or_octet_stream().to_string();
            let headers =
                [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-store".into())];
            (headers, Bytes::from_owner(content)).into_response()
        }
        None if served.site.get(&format!("{path}/index.html")).is_some() => {
            Redirect::temporary(&format!("{}/", uri.path())).into_response()
        }
        None => (StatusCode::NOT_FOUND, "The site has no such page.\n").into_response(),
    }
}
