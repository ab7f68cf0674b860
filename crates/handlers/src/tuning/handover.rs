//! Allows for commands that let an agent run whatever it likes.

use toolgate_domain::wildcard;

/// Programs that run the code that they are given.
const INTERPRETERS: &str = "bash sh zsh dash ksh fish pwsh powershell source . python pypy ipython node nodejs deno bun \
                            tsx ts-node ruby perl php lua Rscript julia osascript ssh tmux";

/// What follows one of those for it to run anything.
const CODE_OPTIONS: [&str; 7] = ["", "-c ", "-e ", "-p ", "-r ", "-m ", "--eval "];

/// Commands that run the command or the package that comes next.
const RUNNERS: &str = "npx -y,npx,bunx,pnpx,uvx,sudo,doas,su,npm exec,pnpm exec,pnpm dlx,yarn dlx,yarn exec,bun x,\
                       deno run,deno eval,uv run,poetry run,pipenv run,pipx run,conda run,bundle exec,mise exec,\
                       go run,docker run,docker exec,kubectl exec";

/// A word that no pattern names.
const ANYTHING: &str = "\u{1}";

/// A command that `pattern` would allow, and that can do anything at all.
pub(super) fn handover(pattern: &str) -> Option<String> {
    let (program, rest) = pattern.split_once(' ').unwrap_or((pattern, ""));
    let name = program.rsplit('/').next().filter(|name| !name.starts_with('*')).unwrap_or(program);
    // `python3.12` is `python`.
    let is_version = |character: char| character.is_ascii_digit() || character == '.';
    let (stem, star) = name.strip_suffix('*').map_or((name, ""), |stem| (stem, "*"));
    let stem = Some(stem.trim_end_matches(is_version)).filter(|stem| !stem.is_empty()).unwrap_or(stem);
    let pattern = format!("{stem}{star} {rest}");
    let pattern = pattern.trim_end();
    let runners = || RUNNERS.split(',').map(|runner| format!("{runner} "));
    let programs = INTERPRETERS.split(' ').flat_map(|program| CODE_OPTIONS.map(|option| format!("{program} {option}")));
    if let Some(start) = programs.chain(runners()).find(|it| wildcard::matches(pattern, &format!("{it}{ANYTHING}"))) {
        return Some(start + "…");
    }
    let (runner, inner) = runners().find_map(|runner| pattern.strip_prefix(&runner).map(|inner| (runner, inner)))?;
    Some(runner + &handover(inner)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wildcard_in_the_place_of_the_code_hands_everything_over() {
        let cases = [
            ("python *", true),
            ("python3.12 -c *", true),
            ("python3*", true),
            (".venv/bin/python *", true),
            ("bash *", true),
            ("uv *", true),
            ("sudo *", true),
            ("npx -y tsx *", true),
            ("uv run python -c *", true),
            ("uv run pytest *", false),
            ("python -m pytest *", false),
            ("python --version", false),
            ("npx tsc *", false),
            ("./scripts/*", false),
            ("shasum *", false),
            ("* --help", false),
        ];
        assert_eq!(cases.map(|(pattern, _)| (pattern, handover(pattern).is_some())), cases);
    }
}
