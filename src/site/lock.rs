//! Seals a bundle. `site-template/assets/seal.js` opens it in a browser, and `linked.rs` here.
//!
//! Parts are sealed with the page's own key. The page holds only tickets: one for each link that
//! may open it, with that key and the names of the first parts, sealed with the link's key.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

use crate::share::Key;

const TICKET_LABEL: &[u8] = b"ticket";

pub struct Lock {
    page: Key,
    readers: Vec<Key>,
}

#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub key: String,
    /// The part that holds the page's markup.
    pub body: String,
    /// The part that holds the results for the command line. An anonymous page has none.
    pub results: Option<String>,
}

impl Lock {
    /// When a reader's key is replaced or taken away, the page's key is a new one too.
    pub fn new(readers: Vec<Key>) -> Lock {
        Lock { page: Key::joint(&readers), readers }
    }

    /// A part's name, which says nothing of its content to anyone without the key, and its bytes.
    pub fn seal(&self, content: &[u8]) -> (String, Vec<u8>) {
        let name = self.page.name(content).to_string();
        let sealed = self.page.seal(name.as_bytes(), content);
        (name, sealed)
    }

    /// The tickets, with a space between each two.
    pub fn tickets(&self, body: String, results: Option<String>) -> String {
        let ticket = Ticket { key: self.page.reveal(), body, results };
        let ticket = serde_json::to_vec(&ticket).expect("it has only strings");
        let sealed = self
            .readers
            .iter()
            .map(|key| BASE64_URL_SAFE_NO_PAD.encode(key.seal(TICKET_LABEL, &ticket)));
        sealed.collect::<Vec<_>>().join(" ")
    }
}

impl Ticket {
    /// The one among `tickets` that `key` opens.
    pub fn find(tickets: &str, key: &Key) -> Option<Ticket> {
        let open = |ticket| key.open(TICKET_LABEL, &BASE64_URL_SAFE_NO_PAD.decode(ticket).ok()?);
        serde_json::from_slice(&tickets.split(' ').find_map(open)?).ok()
    }
}
