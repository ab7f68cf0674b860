//! Tests of `describe` and of the catalogue. Most programs are tested by the decision cases in `app/tests/data/cases`.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use toolgate_domain::ProgramCatalog;
use toolgate_domain::shell::{ArgumentKind, Remembered, Uncertainty};
use toolgate_domain::wildcard::HOLE;

use super::table::Options;
use super::*;

/// `?` stands for unknown text, and `??` for unknown words.
fn word(text: &str) -> Word {
    match text {
        "??" => Word::unknown(Uncertainty::Words),
        _ if text.contains('?') => {
            Word { text: text.replace('?', &HOLE.to_string()), ..Word::unknown(Uncertainty::Text) }
        }
        _ => Word::known(text),
    }
}

fn described(line: &str) -> Invocation {
    let words: Vec<Word> = line.split(' ').map(word).collect();
    describe(&words[0].text, &words[1..], &Settings::default(), &[])
}

#[test]
fn an_approval_covers_a_subcommand_but_nothing_destructive_and_no_code() {
    use Remembered::{Line, Prefix, Words};
    let expected = [
        ("git checkout main", Prefix(1)),
        ("git -C src --no-pager stash pop", Prefix(2)),
        ("npm run dev --silent", Prefix(2)),
        ("npx prettier --write .", Prefix(1)),
        ("mkdir -p build", Prefix(0)),
        ("mytool build --fast", Prefix(1)),
        ("mytool ./file", Prefix(0)),
        ("pytest tests", Prefix(0)),
        ("aws ec2 describe-instances --all", Prefix(2)),
        ("gcloud compute instances list", Prefix(3)),
        ("gcloud compute instances --quiet list", Words),
        ("aws logs describe-log-groups", Prefix(2)),
        ("gcloud logging logs delete x", Words),
        ("aws ec2 terminate-instances", Words),
        ("terraform state list", Prefix(2)),
        ("git push origin +main", Words),
        ("dropdb app", Words),
        ("source env.sh", Words),
        ("git", Words),
        ("git stash", Words),
        ("npm run", Words),
        ("rm -r build", Words),
        ("git push --force", Words),
        ("git reset --hard", Words),
        ("sudo ls", Words),
        ("bash script.sh", Words),
        ("python3 -c pass", Words),
        ("uv run python x.py", Words),
        ("python3 -", Line),
        ("bash", Line),
        ("uv run python", Line),
    ];
    assert_eq!(expected.map(|(line, _)| (line, described(line).remembered)), expected);
}

#[test]
fn words_are_sorted_into_globals_subcommands_options_and_operands() {
    use ArgumentKind::*;
    let kinds = described("git -C src --git-dir=x commit -am text a --novel b -- -c").kinds;
    let globals = [HarmlessGlobal, HarmlessGlobal, Global];
    let rest = [Subcommand, Option, OptionValue, Operand, Option, OperandOrValue, Option, PlainOperand];
    assert_eq!(kinds, [&globals[..], &rest].concat());
}

#[test]
fn a_program_with_a_version_has_its_subcommands() {
    assert_eq!(described("pip3.12 install -r list").files, described("pip install -r list").files);
}

#[test]
fn a_variable_hijacks_only_the_programs_that_obey_it() {
    let expected = [
        ("PATH", "bin", "ls", true),
        ("DYLD_INSERT_LIBRARIES", "x", "cat", true),
        ("NODE_OPTIONS", "--require=x", "npm", true),
        ("NODE_OPTIONS", "--require=x", "mytool", true),
        ("NODE_OPTIONS", "--require=x", "/bin/cat", false),
        ("NODE_OPTIONS", "--max-old-space-size=?", "npm", true),
        ("Npm_Config_Script_Shell", "x", "npm", true),
        ("NPM_CONFIG_LOGLEVEL", "warn", "npm", false),
        ("GIT_EDITOR", "true", "git", false),
        ("GIT_EDITOR", "?", "git", true),
        ("GOFLAGS", "-count=1", "go", false),
        ("GOFLAGS", "-toolexec=x", "go", true),
        ("ENV", "test", "npm", false),
        ("ENV", "file", "sh", true),
        ("path", "x", "git", false),
    ];
    let found =
        expected.map(|(name, value, program, _)| (name, value, program, hijacks(name, &word(value), true, program)));
    assert_eq!(found, expected);
}

const ODD_WORDS: [&str; 30] = [
    "a", "b/c", ".", "..", "/", "", "-", "--", "?", "??", "-?", "--?", "a=?", "é", "-é", "--é=é", "+é", "+%é", ";",
    "+", "{}", "(", ")", "!", ":", ":(", ":!é*", "@", "-9", "a:b",
];

/// A program of the table with its subcommands, then some of its own options and odd words.
fn commands() -> impl Strategy<Value = (Vec<Word>, Vec<Word>)> {
    let names: Vec<_> = table::starting_with("").map(|(name, _)| name).collect();
    (select(names), prop::collection::vec((0..3, any::<Index>(), any::<Index>()), 0..7)).prop_map(|(name, picks)| {
        let options = table::find(name).unwrap().option_lists().flat_map(Options::all);
        let options: Vec<_> = options.flat_map(|spec| spec.names()).chain(["-a"]).collect();
        let words = picks.iter().map(|(kind, option, odd)| match kind {
            0 => word(options[option.index(options.len())]),
            1 => word(ODD_WORDS[odd.index(ODD_WORDS.len())]),
            _ => word(&[*option.get(&options), *odd.get(&ODD_WORDS)].concat()),
        });
        (name.split(' ').map(word).collect(), words.collect())
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_word_gets_a_kind_and_every_file_its_own_place((name, words) in commands()) {
        let arguments = [&name[1..], &words].concat();
        let invocation = describe(&name[0].text, &arguments, &Settings::default(), &[]);
        prop_assert_eq!(invocation.kinds.len(), arguments.len());
        prop_assert!(invocation.files.iter().filter_map(|file| file.argument).all(|at| at < arguments.len()));
    }
}

#[test]
fn an_unknown_option_hides_no_file_and_no_command_of_any_program() {
    let mut hidden = Vec::new();
    for (name, _) in table::starting_with("") {
        let name = if table::find(name).unwrap().is(Property::DashlessCluster) { &format!("{name} -c") } else { name };
        let plain = described(&format!("{name} one two three"));
        for option in ["--novel", "--novel value", "--novel=value"] {
            let with = described(&format!("{name} {option} one two three"));
            let has_file =
                |file: &FileUse| with.files.iter().any(|it| (&it.path, it.usage) == (&file.path, file.usage));
            let has_inner = |inner: &Inner| with.inner.iter().any(|it| it.runs == inner.runs);
            let is_alias = table::find(name).is_some_and(|entry| !entry.alias_of.is_empty());
            let keeps_all = plain.files.iter().all(has_file) && (is_alias || plain.inner.iter().all(has_inner));
            if !keeps_all && with.unknown.is_none() {
                hidden.push(format!("{name} {option}"));
            }
        }
    }
    assert_eq!(hidden, [""; 0]);
}

#[test]
fn the_catalogue_lists_every_interpreter_and_runner_of_the_table() {
    let prefixes = ProgramTable.code_prefixes();
    let runs_command = |text: &str| prefixes.iter().find(|prefix| prefix.text == text).map(|it| it.runs_command);
    let code = ["lua", "luajit", "tclsh", "elixir", "python -c", "node --eval", "bash -c", "deno eval", "source"];
    let commands =
        ["docker run", "podman run", "poetry run", "pdm run", "pixi run", "sudo", "pkexec", "npx -y", "npm x"];
    assert_eq!(code.map(|text| (text, runs_command(text))), code.map(|text| (text, Some(false))));
    assert_eq!(commands.map(|text| (text, runs_command(text))), commands.map(|text| (text, Some(true))));
    assert_eq!(["cat", "npm test", "node --test", "timeout"].map(runs_command), [None; 4]);
}

#[test]
fn the_catalogue_finds_the_destructive_forms_of_a_prefix() {
    let expected = [
        ("git reset", Some("git reset --hard")),
        ("sed", Some("sed --in-place x")),
        ("uv run sed", Some("uv run sed --in-place x")),
        ("mytool", Some("mytool delete x")),
        ("git commit", None),
        ("cargo test", None),
        ("uv run pytest", None),
    ];
    for (prefix, form) in expected {
        assert_eq!(ProgramTable.destructive_form(prefix).as_deref(), form, "{prefix}");
    }
    assert!(ProgramTable.sends_data("/usr/bin/curl") && !ProgramTable.sends_data("ping"));
}
