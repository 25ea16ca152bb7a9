//! The one way by which anything about an experiment's results reaches a file.
//!
//! A bundle is a page, which holds a body, and parts that the page loads when it needs them.
//! `site-template/assets/bundle.js` is the one reader.

use std::io::{BufWriter, Write};
use std::sync::OnceLock;

use base64::Engine;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde_json::json;

use super::lock::Lock;
use super::portable::Portable;
use super::{Masthead, Result, Sink, Templates};
use crate::base::id::Id;
use crate::export::Credit;
use crate::results::Results;

pub struct Bundle<'a> {
    pub sink: &'a dyn Sink,
    /// Holds the pages of all the experiment's states, which share parts. Empty, or with a
    /// closing slash.
    pub folder: String,
    lock: Option<&'a Lock>,
    /// The part that says where each run's logs are, once that is written.
    pub runs: OnceLock<String>,
}

/// What a page holds: its body, or else the tickets that lead to it.
#[derive(Default, Serialize)]
pub struct PageContents {
    body: String,
    tickets: String,
}

type Gzip = GzEncoder<Vec<u8>>;

/// A part's content, compressed.
pub struct Gzipped(Vec<u8>);

impl Gzipped {
    pub fn new(content: &[u8]) -> Gzipped {
        Gzipped::at(Compression::fast(), content)
    }

    /// Packs what `write` writes with no whole copy in memory, and says how long that was.
    pub fn streamed(
        write: impl FnOnce(&mut BufWriter<Gzip>) -> std::io::Result<()>,
    ) -> (Gzipped, u64) {
        let mut out =
            BufWriter::with_capacity(1 << 18, GzEncoder::new(Vec::new(), Compression::fast()));
        let gzip =
            write(&mut out).and_then(|()| out.into_inner()?.finish()).expect("memory takes writes");
        // A gzip stream ends with the length of its content.
        let length = gzip.last_chunk().map_or(0, |length| u32::from_le_bytes(*length));
        (Gzipped(gzip), length.into())
    }

    /// For logs, whose size matters too. The next level is half as slow again, and saves 3%.
    pub fn tight(value: &impl Serialize) -> Gzipped {
        Gzipped::at(Compression::new(2), &serde_json::to_vec(value).expect("keys are text"))
    }

    fn at(level: Compression, content: &[u8]) -> Gzipped {
        let mut gzip = GzEncoder::new(Vec::with_capacity(content.len() / 2), level);
        Gzipped(gzip.write_all(content).and_then(|()| gzip.finish()).expect("memory takes writes"))
    }

    pub fn json(value: &impl Serialize) -> Gzipped {
        Gzipped::new(&serde_json::to_vec(value).expect("keys are text"))
    }

    /// About the bytes that its file takes.
    pub fn file_size(&self) -> usize {
        self.0.len() / 3 * 4
    }
}

impl<'a> Bundle<'a> {
    /// With a `lock`, all that goes through it is sealed.
    pub fn new(sink: &'a dyn Sink, folder: String, lock: Option<&'a Lock>) -> Bundle<'a> {
        Bundle { sink, folder, lock, runs: OnceLock::new() }
    }

    /// A sealed page also offers its `results` to the command line.
    pub fn contents(
        &self,
        body: &str,
        results: Option<(&Results, &Credit)>,
    ) -> Result<PageContents> {
        let Some(lock) = self.lock else {
            return Ok(PageContents { body: body.to_owned(), ..Default::default() });
        };
        let portable = results.zip(self.runs.get()).map(|((results, credit), runs)| {
            self.part(Gzipped::json(&Portable::of(results, credit, runs.clone())))
        });
        let tickets =
            lock.tickets(self.part(Gzipped::new(body.as_bytes()))?, portable.transpose()?);
        Ok(PageContents { tickets, ..Default::default() })
    }

    /// Writes a part as a script, which a page opened from disk can load too, and returns its name.
    pub fn part(&self, Gzipped(bytes): Gzipped) -> Result<String> {
        let (name, bytes) = match self.lock {
            Some(lock) => lock.seal(&bytes),
            None => (Id::of(&bytes).to_string(), bytes),
        };
        let mut script = format!("Bundle.deliver(\"{name}\", \"");
        script.reserve(bytes.len().div_ceil(3) * 4 + 4);
        base64::engine::general_purpose::STANDARD.encode_string(bytes, &mut script);
        script.push_str("\");\n");
        self.sink.put(&format!("{}data/{name}.js", self.folder), script.as_bytes())?;
        Ok(name)
    }

    /// Writes the page at `path`, which lies in the folder. With no `masthead` it is anonymous.
    pub fn page(
        &self,
        templates: &Templates,
        path: &str,
        masthead: Option<&Masthead>,
        title: &str,
        contents: &PageContents,
    ) -> Result {
        let context = json!({ "title": title, "contents": contents });
        self.sink.put(path, templates.page("bundle.html", path, masthead, &context)?.as_bytes())
    }
}
