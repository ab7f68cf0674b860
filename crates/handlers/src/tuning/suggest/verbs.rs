//! What the words of a tool or a command say that it does, for where toolgate cannot see into it.

use toolgate_domain::shell::{Argument, ArgumentKind, ShellCommand};

/// Acts that cannot be undone.
const DESTROYS: &str = "rm rmi del down reset rebase merge publish unpublish deploy undeploy apply clean clear stop \
                        restart reboot shutdown poweroff rollback revoke cancel disable deregister drain evict unlink";
/// More of those, which also count at the start of a word, as in `dropdb`.
const DESTRUCTIVE_STEMS: &str = "delete remove drop destroy purge prune wipe kill uninstall terminate truncate erase flush shred nuke teardown mkfs";
/// Words by which a subcommand says that it runs what comes next.
const RUNS_THE_REST: &str = "exec execute eval shell ssh";
/// More words by which a tool says that it runs code.
const RUNS_CODE: &str = "bash sh powershell evaluate run python script repl terminal command sql workflow codemode";
/// Other acts. What follows one is its object, where what follows a group such as `vm` is any act at all.
const OTHER_ACTS: &str = "list ls get show describe view status info inspect logs search query check validate diff plan \
                          test build lint fmt run add create new update edit set start up install commit fetch pull";

/// Those of them that some tools have as groups.
const GROUPS_TOO: &str = "logs search";

fn is_listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| word.eq_ignore_ascii_case(listed))
}

fn is_destructive_word(word: &str) -> bool {
    let starts_with = |stem: &str| word.get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem));
    is_listed(word, DESTROYS) || DESTRUCTIVE_STEMS.split(' ').any(starts_with)
}

fn has_word(name: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    // Where the name is in camel case, a word also starts at each capital.
    let spaced: String = name.chars().flat_map(|it| it.is_uppercase().then_some(' ').into_iter().chain([it])).collect();
    [name, &spaced].into_iter().flat_map(|name| name.split(|it: char| !it.is_alphabetic())).any(is_wanted)
}

pub(super) fn destroys(name: &str) -> bool {
    has_word(name, is_destructive_word)
}

pub(super) fn runs_the_rest(name: &str) -> bool {
    has_word(name, |word| is_listed(word, RUNS_THE_REST))
}

pub(super) fn runs_code(name: &str) -> bool {
    runs_the_rest(name) || has_word(name, |word| is_listed(word, RUNS_CODE))
}

/// How many arguments a prefix of at least `remembered` must keep so as to end at the command's act, not at its group.
pub(super) fn arguments_through_act(command: &ShellCommand, remembered: usize) -> usize {
    let is_name = |argument: &Argument| {
        let text = &argument.word.text;
        text.starts_with(char::is_alphabetic)
            && text.chars().all(|it| it.is_alphanumeric() || "-_:".contains(it))
            && argument.kind != ArgumentKind::OptionValue
            && (argument.file.is_none() || remembered > 0)
    };
    let is_act = |text| destroys(text) || runs_the_rest(text) || has_word(text, |word| is_listed(word, OTHER_ACTS));
    let arguments: Vec<_> = command.plain_arguments().collect();
    let names_act = |at: usize| {
        let (argument, next) = (arguments[at], arguments.get(at + 1));
        let may_be_group = argument.kind != ArgumentKind::Subcommand
            && is_listed(&argument.word.text, GROUPS_TOO)
            && next.is_some_and(|next| is_name(next));
        is_name(argument) && is_act(&argument.word.text) && !may_be_group
    };
    let after_group = || Some(arguments.iter().position(|it| is_listed(&it.word.text, GROUPS_TOO) && is_name(it))? + 1);
    let act = (0..arguments.len()).find(|&at| names_act(at)).or_else(after_group);
    act.map_or(remembered, |at| remembered.max(at + 1))
}

/// Whether a program that the table does not know is told to `run` what follows, which may be any command.
pub(super) fn may_be_runner(command: &ShellCommand) -> bool {
    command.plain_arguments().next().is_some_and(|it| it.word.text == "run" && it.kind != ArgumentKind::Subcommand)
}
