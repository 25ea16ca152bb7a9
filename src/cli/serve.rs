use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;

use super::output::emit;
use super::{Context, Ending, Result};
use crate::base::diagnostic::Diagnostic;
use crate::base::id::{Id, IdBuilder};
use crate::lab::{LAB_FILE, Lab, Scope};
use crate::note;
use crate::results::Reader;
use crate::site::{self, Memory, SiteOptions};
use crate::store::Store;

const USUAL_PORT: u16 = 8000;

/// Show the site on this computer, with trials and experiments that are not public
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze serve --port 8080")]
pub struct Args {
    /// [default: 8000, or any free port if that is taken]
    #[arg(long)]
    port: Option<u16>,
    /// Leave out logs and plans, and so fetch none
    #[arg(long)]
    no_logs: bool,
}

pub fn run(context: &Context, args: Args) -> Result {
    let root = Lab::find(&context.dir)?;
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listener = match args.port {
        None => bind(USUAL_PORT).or_else(|_| bind(0))?,
        Some(port) => bind(port).map_err(|error| {
            Diagnostic::from(error)
                .within(format!("cannot listen on port {port}"))
                .fix("choose another with --port")
        })?,
    };
    let options = SiteOptions { preview: true, logs: !args.no_logs };
    let mut built = fingerprint(&root)?;
    let site = build(&root, options)?;
    emit(&format!("http://{}/\n", listener.local_addr()?))?;
    note!("Reload a page to see new results and edits. Press Ctrl-C to stop.");
    let mut rebuild = move || -> Result<Option<Memory>> {
        let now = fingerprint(&root)?;
        let site = (now != built).then(|| build(&root, options)).transpose()?;
        built = now;
        Ok(site)
    };
    site::serve(listener, site, Box::new(move || rebuild().map_err(|error| error.text())))?;
    Ok(Ending::Success)
}

fn build(root: &Path, options: SiteOptions) -> Result<Memory> {
    let (lab, store) =
        Context { dir: root.to_owned(), access: Default::default() }.open(Scope::Everything)?;
    let site = Memory::default();
    site::build(&Reader::new(&lab, &store)?, options, &site)?;
    Ok(site)
}

/// Changes whenever a file of the lab or a ref of its repository does.
fn fingerprint(root: &Path) -> Result<Id> {
    let mut id = IdBuilder::new("preview");
    for reference in
        Store::open(root)?.repository().references().map_err(Diagnostic::new)?.flatten()
    {
        id = id.text(&format!("{:?}", reference.target()));
    }
    let folders = [LAB_FILE, "catalog", "experiments", "site-template"].map(|name| root.join(name));
    for entry in folders.iter().flat_map(walkdir::WalkDir::new).flatten() {
        let stamp = entry.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        id = id.text(&format!("{:?} {stamp:?}", entry.path()));
    }
    Ok(id.finish())
}
