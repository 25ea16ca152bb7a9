//! Takes plotly.js out of the crate that carries it, so that the site needs no other host, and
//! says how the program is linked.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Embedded files are tracked one by one, which would miss a new one.
    println!("cargo::rerun-if-changed=site-template");
    println!("cargo::rerun-if-changed=catalog");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        start_quickly();
    }
    let scripts = plotly::Plot::offline_js_sources();
    let first = scripts.split_once('>').and_then(|(_, rest)| rest.split_once("</script>"));
    let (source, _) = first.expect("plotly.js is the first script element");
    let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    std::fs::write(out.join("plotly.min.js"), source).expect("OUT_DIR is writable");
}

/// Relocating the whole program would take longer than validating most plans does, and so would
/// loading the unwinder as a shared library.
fn start_quickly() {
    println!("cargo::rustc-link-arg-bins=-no-pie");
    let linker = std::env::var_os("RUSTC_LINKER").unwrap_or("cc".into());
    let found = std::process::Command::new(linker).arg("-print-file-name=libgcc_eh.a").output();
    // It prints the bare name of a file that it lacks.
    if found.is_ok_and(|found| found.stdout.starts_with(b"/")) {
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}
