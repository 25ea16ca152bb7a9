//! Compiles the supervisor program with plain `rustc`, so that a plain `cargo install` embeds it.

use std::env;
use std::path::Path;
use std::process::{Command, Output};

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"))
}

fn compile(output: &Path, statically: bool) -> Output {
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["src/program/main.rs", "--edition=2024", "--crate-name=supervisor"]);
    rustc.args(["--cap-lints=allow", "-Copt-level=s", "-Cpanic=abort", "-Cstrip=symbols"]);
    rustc.args(["--target", &variable("TARGET"), "-o"]).arg(output);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    if statically {
        rustc.args(["-Ctarget-feature=+crt-static", "-Crelocation-model=static"]);
    }
    rustc.output().expect("rustc runs")
}

fn main() {
    println!("cargo::rerun-if-changed=src");
    let output = Path::new(&variable("OUT_DIR")).join("supervisor");
    let statically = compile(&output, true).status.success();
    if !statically {
        // Some distributions package the static C library apart. Host runs do without it.
        let built = compile(&output, false);
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        println!("cargo::warning=no static C library (glibc-static): containers will not run");
    }
    println!("cargo::rustc-env=SUPERVISOR_STATIC={}", if statically { "yes" } else { "" });
}
