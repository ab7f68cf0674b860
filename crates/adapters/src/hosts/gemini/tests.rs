//! Tests of Gemini CLI's own reading of paths and command lines.

use std::path::Path;

use toolgate_domain::FileRequest;
use toolgate_domain::FileTool::Edit;

use super::{paths, shell};

#[test]
fn gemini_may_open_a_path_without_its_mention_or_its_escapes() {
    let table: [(&str, &[&str]); 5] = [
        ("src/a.rs", &["src/a.rs"]),
        ("100%.txt", &["100%.txt"]),
        ("@/.e\0nv", &["@/.env", ".env"]),
        ("a%2Fb/../%2e%2e/x", &["a%2Fb/../%2e%2e/x", "/p/../x"]),
        ("%252eenv", &["%252eenv", "/p/%2eenv", "/p/.env"]),
    ];
    for (path, expected) in table {
        let readings = paths::readings(&FileRequest::new(Edit, path), Path::new("/p"));
        assert_eq!(readings.into_iter().map(|file| file.path).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn gemini_may_edit_a_file_elsewhere_only_if_the_named_one_is_missing() {
    let project = tempfile::tempdir().unwrap();
    for file in ["a.txt", "deep/a.txt", "deep/.hidden/b.txt", "deep/ab.txt"] {
        crate::stored_file::replace(&project.path().join(file), b"").unwrap();
    }
    let corrections = |path| paths::corrections(&FileRequest::new(Edit, path), project.path(), &crate::disk::Disk);
    let hidden = FileRequest::new(Edit, project.path().join("deep/.hidden/b.txt").to_string_lossy());
    assert_eq!(["a.txt", "c.txt", "@b.txt"].map(corrections), [Ok(vec![]), Ok(vec![]), Ok(vec![hidden])]);
}

#[test]
fn a_wrapper_that_gemini_takes_off_in_its_own_way_is_noticed() {
    let table = [
        ("git push", false),
        ("bash script.sh", false),
        ("/bin/sh -c 'git push'", false),
        (r#"bash -c "echo \"$HOME\" *" && echo "done""#, false),
        ("bash -c git push", true),
        ("bash -c '\u{a0}git push'", true),
        (r#"bash -c "${HOME:-; git push}""#, true),
        ("bash -c \"true # \\\ngit push\"", true),
        (r#"bash -c "git "*"push""#, true),
        ("bash -c 'sh -c git push'", true),
        ("BASH -C 'git push'", true),
        ("./tools/bash -c 'git push'", true),
        ("cmd.exe /c git push", true),
        ("\"pwsh\" -c git push", true),
    ];
    assert_eq!(table.map(|(line, _)| (line, shell::is_rewritten(line))), table);
}
