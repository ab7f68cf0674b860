//! What the verb in the name of a subcommand or a tool says that it does, for those that the table does not describe.

use toolgate_domain::Verb;

/// Actions that cannot be undone.
const DESTROYS: &str = "rm rmi del down reset rebase merge publish unpublish deploy undeploy apply clean clear stop \
    restart reboot shutdown poweroff rollback revoke cancel disable deregister drain evict unlink";
/// More of those, which also count at the start of a word, as in `dropdb`.
const DESTRUCTIVE_STEMS: &str = "delete remove drop destroy purge prune wipe kill uninstall terminate truncate erase flush shred nuke teardown mkfs";
/// Words by which a subcommand says that it runs the words after it.
const RUNS_REST: &str = "exec execute eval shell ssh";
/// More words by which a tool says that it runs code.
const RUNS_CODE: &str = "bash sh powershell evaluate run python script repl terminal command sql workflow codemode";
/// Actions that only ask, and that no tool uses as the name of a group.
const QUERIES: &str = "describe get list ls show";
const OTHER_ACTIONS: &str = "view status info inspect logs search query check validate diff plan test build lint fmt \
    run add create new update edit set start up install commit fetch pull";
/// Actions that some tools have as groups of subcommands.
const GROUPS_TOO: &str = "logs search";

fn is_listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| word.eq_ignore_ascii_case(listed))
}

/// What the words in `name` say, as in `delete-stack`, `db:drop` and `runQuery`.
pub(super) fn classify(name: &str) -> Verb {
    // Where the name is in camel case, a word also starts at each capital.
    let spaced: String = name.chars().flat_map(|it| it.is_uppercase().then_some(' ').into_iter().chain([it])).collect();
    let words = || [name, &spaced].into_iter().flat_map(|name| name.split(|it: char| !it.is_alphabetic()));
    let has = |list: &str| words().any(|word| is_listed(word, list));
    let has_stem = |word: &str| {
        DESTRUCTIVE_STEMS.split(' ').any(|stem| word.get(..stem.len()).is_some_and(|it| it.eq_ignore_ascii_case(stem)))
    };
    let (destroys, runs_rest) = (has(DESTROYS) || words().any(has_stem), has(RUNS_REST));
    Verb {
        destroys,
        runs_rest,
        runs_code: runs_rest || has(RUNS_CODE),
        is_action: destroys || runs_rest || has(QUERIES) || has(OTHER_ACTIONS),
        may_be_group: is_listed(name, GROUPS_TOO),
    }
}

/// Whether a subcommand only asks, as `list` and `describe-instances` do.
pub(super) fn is_query(name: &str) -> bool {
    name.split('-').next().is_some_and(|verb| QUERIES.split(' ').any(|query| query == verb))
}

/// Whether a word is surely a command's verb, so that the words after it are its objects and no more groups.
pub(super) fn ends_groups(name: &str) -> bool {
    is_query(name)
        || is_listed(name, "add call cat cp create export help import invoke read set ssh submit tail update view")
}
