//! The variables that change what a program runs, reads or contacts, so that a specific allow of it no longer applies.

use toolgate_domain::shell::Word;
use toolgate_domain::wildcard;

use super::words::base_name;
use super::{Inner, table};

/// What the loader, the C library or a shell that starts obeys. Any program may be a shell script.
const OF_EVERY_PROGRAM: &str = "PATH LD_* DYLD_* GCONV_PATH GLIBC_TUNABLES BASH_ENV BASH_FUNC_* SHELLOPTS BASHOPTS PS4 \
    ZDOTDIR EXECIGNORE POSIXLY_CORRECT _POSIX2_VERSION COMMAND_MODE LOCPATH NLSPATH MALLOC_TRACE HOSTALIASES";

/// On macOS, `git`, `strings` and other developer tools are stubs that start the real one from where these say.
const OF_XCODE: &str = "DEVELOPER_DIR SDKROOT TOOLCHAINS";

/// What only these native utilities obey.
const OF_UTILITIES: [(&str, &str); 10] = [
    ("strings nm otool size", OF_XCODE),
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
    GIT_*_PATHSPECS SSL_CERT_* GH_CONFIG_DIR GH_PATH GH_HOST GH_REPO HTTP_PROXY HTTPS_PROXY ALL_PROXY \
    TAR_OPTIONS TAPE ZIPOPT UNZIP UNZIPOPT RSYNC_RSH RSYNC_CONNECT_PROG CURL_HOME WGETRC OPENSSL_CONF \
    OPENSSL_ENGINES OPENSSL_MODULES KUBECONFIG DOCKER_CONFIG LESSOPEN LESSCLOSE";

/// What names a helper program, and is often set to one that does nothing.
const HELPERS: &str = "*PAGER *EDITOR VISUAL *BROWSER *ASKPASS";

/// What holds flags, of which a few name a program.
const FLAGS: &str = "*RUSTFLAGS RUSTDOCFLAGS GOFLAGS *CFLAGS CXXFLAGS *LDFLAGS";
const RUNNING_FLAGS: [&str; 8] = ["link", "exec", "vettool", "overlay", "plugin", "wrapper", "-B", "-Z"];

/// Prefixes that a tool keeps for its settings. It may obey any name with one, so only [`HARMLESS`] ones are safe.
const NAMESPACES: &str = "GIT_* GH_* GITHUB_HOST *_PROXY SSH_* SSL_* CURL_* OPENSSL_* XDG_* NODE_* NPM_CONFIG_* YARN_* \
    PNPM_* BUN_* DENO_* PYTHON?* PIP_* UV_* POETRY_* CARGO_* RUSTUP_* PERL?* RUBY?* BUNDLE_* GEM_* JDK_* DOCKER_* \
    GOPROXY GOSUMDB GONOSUMDB GOINSECURE GOTOOLCHAIN GOAUTH GOVCS GOWORK TF_CLI_*";

/// The same for native utilities.
const UTILITY_NAMESPACES: [(&str, &str); 7] = [
    ("rg", "RIPGREP_*"),
    ("*grep", "GREP_*"),
    ("*awk", "AWK?* GAWK_* MAWK_*"),
    ("jq gojq jaq", "JQ_*"),
    ("*cat", "GZIP BZIP BZIP2 XZ_* ZSTD_*"),
    ("diff", "DIFF_*"),
    ("date", "DATEMSK"),
];

/// The names in those namespaces that neither run a program, nor name a file that is shown, nor send data elsewhere.
const HARMLESS: &str = "GIT_AUTHOR_* GIT_COMMITTER_* GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GIT_MERGE_AUTOEDIT \
    GIT_MERGE_VERBOSITY GIT_LFS_SKIP_SMUDGE GIT_PROGRESS_DELAY GIT_FLUSH GIT_ADVICE GIT_ATTR_NOSYSTEM GIT_NO_LAZY_FETCH \
    GIT_NO_REPLACE_OBJECTS GIT_REFLOG_ACTION GIT_DEFAULT_HASH GIT_CEILING_DIRECTORIES GIT_COMMIT GIT_SHA GIT_BRANCH \
    GIT_TAG GH_TOKEN GH_FORCE_TTY GH_PROMPT_DISABLED GH_NO_*_NOTIFIER GH_SPINNER_DISABLED GH_MDWIDTH NO_PROXY \
    XDG_CACHE_HOME XDG_RUNTIME_DIR XDG_STATE_HOME NODE_ENV NODE_NO_WARNINGS NODE_DEBUG NODE_DISABLE_COLORS NODE_VERSION \
    NPM_CONFIG_LOGLEVEL NPM_CONFIG_COLOR NPM_CONFIG_PROGRESS NPM_CONFIG_FUND NPM_CONFIG_AUDIT NPM_CONFIG_YES \
    NPM_CONFIG_UPDATE_NOTIFIER NPM_CONFIG_CACHE YARN_ENABLE_COLORS YARN_ENABLE_TELEMETRY YARN_CACHE_FOLDER \
    BUN_TEST_TIMEOUT DENO_NO_UPDATE_CHECK PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONIOENCODING PYTHONUTF8 \
    PYTHONHASHSEED PYTHONFAULTHANDLER PYTHONDEVMODE PYTHONASYNCIODEBUG PYTHONOPTIMIZE PYTHONNOUSERSITE PYTHONSAFEPATH \
    PYTHON_VERSION PIP_DISABLE_PIP_VERSION_CHECK PIP_NO_INPUT PIP_NO_CACHE_DIR PIP_QUIET PIP_CACHE_DIR UV_CACHE_DIR \
    UV_NO_SYNC UV_FROZEN UV_LOCKED UV_OFFLINE UV_NO_PROGRESS UV_LINK_MODE UV_THREADPOOL_SIZE CARGO_TERM_* \
    CARGO_TARGET_DIR CARGO_INCREMENTAL CARGO_BUILD_JOBS CARGO_LOG CARGO_NET_OFFLINE CARGO_PROFILE_*_DEBUG \
    CARGO_PROFILE_*_LTO CARGO_PROFILE_*_OPT_LEVEL CARGO_PROFILE_*_CODEGEN_UNITS BUNDLE_JOBS BUNDLE_WITHOUT BUNDLE_FROZEN \
    DOCKER_BUILDKIT DOCKER_DEFAULT_PLATFORM DOCKER_CLI_HINTS GREP_COLOR GREP_COLORS JQ_COLORS";

/// Whether setting the variable `name` to `value` can make `program` do what an allow of it did not mean.
///
/// A variable that is known to be obeyed counts even if the line does not export it, as it may be exported already.
/// Any other name in a tool's namespace counts only if the line exports it: `GIT_ROOT=…` is an everyday assignment.
pub(crate) fn hijacks(name: &str, value: &Word, is_exported: bool, program: &str) -> bool {
    // npm's variables and the proxies' are read in lower case too. No other that counts starts in lower case.
    let is_lower = name.starts_with(|it: char| it.is_ascii_lowercase());
    let upper = name.to_ascii_uppercase();
    let ignores_case = upper.starts_with("NPM_") || upper.ends_with("_PROXY");
    if is_lower && !ignores_case {
        return false;
    }
    let name = if ignores_case { &upper } else { name };
    if matches_any(name, OF_EVERY_PROGRAM) {
        return true;
    }
    let program = base_name(program);
    if name == "ENV" {
        return program.ends_with("sh");
    }
    if value.literal().is_some_and(|value| is_harmless(name, value)) || matches_any(name, HARMLESS) {
        return false;
    }
    if table::program(program).is_some_and(|entry| entry.is_native) {
        let obeys = |(programs, names): &(&str, &str)| matches_any(program, programs) && matches_any(name, names);
        return OF_UTILITIES.iter().any(obeys) || (is_exported && UTILITY_NAMESPACES.iter().any(obeys));
    }
    [OF_TOOLS, HELPERS, FLAGS, OF_XCODE, "GIT_TRACE*"].iter().any(|names| matches_any(name, names))
        || (is_exported && matches_any(name, NAMESPACES))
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
    let is_run = |&(name, value): &(&'v str, &Word)| {
        !value.text.is_empty() && is_line(name) && hijacks(name, value, true, program)
    };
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
        // With a second slash, it names a host.
        "GH_REPO" => value.matches('/').count() < 2 && !value.contains(':'),
        _ if name.ends_with("_PROXY") => value.is_empty(),
        "GIT_CONFIG_GLOBAL" | "GIT_CONFIG_SYSTEM" | "RIPGREP_CONFIG_PATH" => matches!(value, "" | "/dev/null"),
        // A path here is a file that git appends to.
        _ if name.starts_with("GIT_TRACE") => !value.contains('/'),
        _ if matches_any(name, HELPERS) => does_nothing(value),
        _ if matches_any(name, FLAGS) => !RUNNING_FLAGS.iter().any(|flag| value.contains(flag)) && !value.contains('@'),
        _ => false,
    }
}

/// Whether this pager, editor or other helper is one that people set in order to switch it off.
pub(super) fn does_nothing(helper: &str) -> bool {
    matches!(helper, "" | "cat" | "less" | "more" | "true" | "false" | ":" | "/bin/cat" | "/usr/bin/true" | "/bin/true")
}

/// Whether one of the space-separated `patterns` matches.
pub(super) fn matches_any(name: &str, patterns: &str) -> bool {
    patterns.split_ascii_whitespace().any(|pattern| wildcard::matches(pattern, name))
}
