//! Compiles the table of programs, so that a mistake in it fails the build.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

#[path = "src/analysis/programs/table"]
mod table {
    pub(crate) mod compiler;
    mod layout;
    mod vocabulary;
}

use table::compiler::{Source, compile};

const TABLE: &str = "src/analysis/programs/table";

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed={TABLE}");
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error in the table of programs: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<(), Box<dyn Error>> {
    let programs = text_files(Path::new(TABLE))?;
    let risks = text_files(&Path::new(TABLE).join("risks"))?;
    let compiled = compile(&sources(&programs), &sources(&risks))?;
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    fs::write(out.join("strings.txt"), compiled.strings)?;
    fs::write(out.join("records.bin"), compiled.records)?;
    fs::write(out.join("constants.rs"), compiled.constants)?;
    fs::write(out.join("scanners.rs"), compiled.scanners)?;
    Ok(())
}

/// The path and the text of each `.txt` file in `folder`, in order of path.
fn text_files(folder: &Path) -> Result<Vec<(String, String)>, Box<dyn Error>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "txt") {
            files.push((path.display().to_string(), fs::read_to_string(&path)?));
        }
    }
    files.sort();
    Ok(files)
}

fn sources(files: &[(String, String)]) -> Vec<Source<'_>> {
    files.iter().map(|(name, text)| Source { name, text }).collect()
}
