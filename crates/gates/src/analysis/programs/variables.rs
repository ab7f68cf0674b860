//! The variables that make something else run under a program's name.

use toolgate_domain::shell::Word;
use toolgate_domain::wildcard;

use super::words::base_name;
use super::{Inner, table};

/// What the loader, the C library or a shell that starts obeys. Any program may be a shell script.
const OF_EVERY_PROGRAM: &str = "PATH LD_* DYLD_* GCONV_PATH GLIBC_TUNABLES BASH_ENV BASH_FUNC_* SHELLOPTS BASHOPTS PS4 \
    ZDOTDIR EXECIGNORE POSIXLY_CORRECT";

/// What only these native utilities obey.
const OF_UTILITIES: [(&str, &str); 9] = [
    ("rg", "RIPGREP_CONFIG_PATH"),
    ("grep egrep fgrep", "GREP_OPTIONS"),
    ("*awk", "AWKPATH AWKLIBPATH GAWK_PERSIST_FILE"),
    ("less more man bat batcat", "LESS* MORE *PAGER MANOPT MANROFFOPT BAT_* HOME XDG_CONFIG_HOME SHELL VISUAL EDITOR"),
    ("jq", "HOME"),
    ("ag ack", "ACK* PERL* HOME"),
    ("shasum", "PERL*"),
    ("file", "MAGIC"),
    ("crontab sdiff", "VISUAL EDITOR"),
];

/// What names code or configuration for a runtime or a tool. Tools start one another, so each counts for all.
const OF_TOOLS: &str = "HOME XDG_CONFIG_* SHELL \
    NODE_OPTIONS NODE_PATH NODE_REPL_EXTERNAL_MODULE BUN_OPTIONS COREPACK_* YARN_RC_FILENAME YARN_YARN_PATH \
    NPM_CONFIG_*SHELL NPM_CONFIG_NODE* NPM_CONFIG_*CONFIG NPM_CONFIG_REGISTRY NPM_CONFIG_GIT NPM_CONFIG_PREFIX \
    PYTHONPATH PYTHONHOME PYTHONSTARTUP PYTHONUSERBASE PYTHONBREAKPOINT PYTHONINSPECT PYTHONPYCACHEPREFIX \
    PYTEST_ADDOPTS PYTEST_PLUGINS PIP_*INDEX_URL PIP_CONFIG_FILE UV_*INDEX* UV_CONFIG_FILE \
    PERL5OPT PERL5LIB PERLLIB PERL5DB RUBYOPT RUBYLIB BUNDLE_GEMFILE GEM_HOME GEM_PATH PHPRC PHP_INI_SCAN_DIR \
    LUA_INIT* LUA_*PATH* *JAVA_OPTIONS JAVA_TOOL_OPTIONS JAVA_OPTS JAVA_HOME CLASSPATH MAVEN_OPTS GRADLE_OPTS \
    DOTNET_STARTUP_HOOKS RUSTC RUSTDOC RUSTFMT RUSTC_*WRAPPER CARGO CARGO_HOME RUSTUP_HOME CARGO_BUILD_RUSTC* \
    CARGO_BUILD_RUSTDOC CARGO_TARGET_*_RUNNER CARGO_TARGET_*_LINKER CARGO_ALIAS_* GOROOT GOENV GOCACHEPROG \
    CC CXX LD AR MAKE MAKEFILES MAKEFLAGS GNUMAKEFLAGS \
    GIT_EXTERNAL_DIFF GIT_SSH GIT_SSH_COMMAND GIT_PROXY_COMMAND GIT_EXEC_PATH GIT_TEMPLATE_DIR GIT_CONFIG* GIT_DIR \
    GIT_COMMON_DIR GIT_WORK_TREE GIT_ALLOW_PROTOCOL GIT_TEST_* GIT_INDEX_FILE GIT_*OBJECT_DIRECTOR* \
    GIT_*_PATHSPECS SSL_CERT_* GH_CONFIG_DIR GH_PATH GH_HOST \
    TAR_OPTIONS TAPE ZIPOPT UNZIP UNZIPOPT RSYNC_RSH RSYNC_CONNECT_PROG CURL_HOME WGETRC OPENSSL_CONF \
    OPENSSL_ENGINES OPENSSL_MODULES KUBECONFIG DOCKER_CONFIG LESSOPEN LESSCLOSE";

/// What names a helper program, and is often set to one that does nothing.
const HELPERS: &str = "*PAGER *EDITOR VISUAL *BROWSER *ASKPASS";

/// What holds flags, of which a few name a program.
const FLAGS: &str = "*RUSTFLAGS RUSTDOCFLAGS GOFLAGS *CFLAGS CXXFLAGS *LDFLAGS";
const RUNNING_FLAGS: [&str; 8] = ["link", "exec", "vettool", "overlay", "plugin", "wrapper", "-B", "-Z"];

/// Whether setting the variable `name` to `value` can make something else run under the name of `program`.
pub(crate) fn hijacks(name: &str, value: &Word, program: &str) -> bool {
    // npm reads its variables in any letter case. No other that counts starts in lower case.
    let is_npm = name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("npm_"));
    if !is_npm && name.starts_with(|it: char| it.is_ascii_lowercase()) {
        return false;
    }
    if matches_any(name, OF_EVERY_PROGRAM) {
        return true;
    }
    let program = base_name(program);
    if name == "ENV" {
        return program.ends_with("sh");
    }
    let is_harmless = value.literal().is_some_and(|value| is_harmless(name, value));
    if table::program(program).is_some_and(|entry| entry.is_native) {
        let obeys = |(programs, names): &(&str, &str)| matches_any(program, programs) && matches_any(name, names);
        return !is_harmless && OF_UTILITIES.iter().any(obeys);
    }
    let upper = is_npm.then(|| name.to_ascii_uppercase());
    let name = upper.as_deref().unwrap_or(name);
    !is_harmless && [OF_TOOLS, HELPERS, FLAGS, "GIT_TRACE*"].iter().any(|names| matches_any(name, names))
}

/// The lines of shell among these variables that a program may run as its pager, its editor or the like.
pub(crate) fn helpers<'v>(
    variables: impl Iterator<Item = (&'v str, &'v Word)>,
    program: &str,
    arguments: &[Word],
) -> Vec<Inner> {
    const CONNECTING: &str = "archive clone fetch get install ls-remote pull push remote submodule update";
    let connects = || base_name(program) == "rsync" || arguments.iter().any(|word| matches_any(&word.text, CONNECTING));
    let is_line = |name| {
        matches_any(name, HELPERS)
            || name == "GIT_EXTERNAL_DIFF"
            || (matches_any(name, "GIT_SSH* GIT_PROXY_COMMAND RSYNC_RSH") && connects())
    };
    let is_run =
        |&(name, value): &(&'v str, &Word)| !value.text.is_empty() && is_line(name) && hijacks(name, value, program);
    let lines: Vec<_> = variables.filter(is_run).take(16).collect();
    // Without this, a helper would be found to run itself without end.
    let environment: Vec<_> = lines.iter().map(|(name, _)| (name.to_string(), Word::known(""))).collect();
    let inner =
        |line: &Word| Inner { in_runner: true, environment: environment.clone(), ..Inner::script(line.clone()) };
    lines.iter().map(|(_, line)| inner(line)).collect()
}

fn is_harmless(name: &str, value: &str) -> bool {
    match name {
        "NODE_OPTIONS" => value.split_whitespace().all(|flag| {
            matches_any(flag, "--max?old?space?size=* --no-warnings --no-deprecation --trace-* --enable-source-maps")
                || matches_any(flag, "--experimental-vm-modules --openssl-legacy-provider")
        }),
        "MAKEFLAGS" => value.strip_prefix("-j").is_some_and(|jobs| jobs.bytes().all(|byte| byte.is_ascii_digit())),
        "GIT_CONFIG_NOSYSTEM" => true,
        "GIT_CONFIG_GLOBAL" | "GIT_CONFIG_SYSTEM" | "RIPGREP_CONFIG_PATH" => matches!(value, "" | "/dev/null"),
        // A path here is a file that git appends to.
        _ if name.starts_with("GIT_TRACE") => !value.contains('/'),
        _ if matches_any(name, HELPERS) => does_nothing(value),
        _ if matches_any(name, FLAGS) => !RUNNING_FLAGS.iter().any(|flag| value.contains(flag)) && !value.contains('@'),
        _ => false,
    }
}

/// Whether this pager, editor or other helper is one that is named in order to have none.
pub(super) fn does_nothing(helper: &str) -> bool {
    matches!(helper, "" | "cat" | "less" | "more" | "true" | "false" | ":" | "/bin/cat" | "/usr/bin/true" | "/bin/true")
}

/// Whether one of the patterns, which spaces divide, matches.
pub(super) fn matches_any(name: &str, patterns: &str) -> bool {
    patterns.split_ascii_whitespace().any(|pattern| wildcard::matches(pattern, name))
}
