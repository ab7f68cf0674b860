//! Where the system and the usual toolchains keep their files, and how their caches are redirected.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Variables;

/// The system's programs, libraries and settings. Of `/var` and `/run` only parts are listed, because databases, logs
/// and mounted secrets are there too.
#[rustfmt::skip]
pub(super) const SYSTEM: &[&str] = &[
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/proc", "/sys",
    "/nix", "/gnu", "/snap", "/home/linuxbrew", "/run/current-system", "/run/systemd/resolve", "/mnt/wsl/resolv.conf",
    "/var/lib/dpkg", "/var/lib/apt", "/var/lib/rpm", "/var/lib/pacman", "/var/lib/gems", "/var/lib/texmf",
    "/var/lib/ca-certificates", "/var/cache/fontconfig",
];

/// The devices that hold nobody's data. The mechanism decides which terminals under `/dev/pts` are the command's own.
pub(super) const DEVICES: &[&str] =
    &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts"];

/// The temporary folders, besides `$TMPDIR`.
pub(super) const TEMP: &[&str] = &["/tmp", "/var/tmp", "/dev/shm"];

/// Public certificates, many of which have names that look like keys.
#[rustfmt::skip]
pub(super) const CERTIFICATES: &[&str] = &[
    "/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates", "/usr/share/ca-certificates",
    "/usr/local/share/ca-certificates", "/var/lib/ca-certificates",
];

/// Folders of installed packages. Keys in them are the packages' test fixtures.
pub(super) const DEPENDENCY_FOLDERS: &[&str] = &["node_modules", "site-packages"];

/// Toolchains, their downloads and their settings, under the home folder. Files that usually hold a token are left out.
#[rustfmt::skip]
pub(super) const IN_HOME: &[&str] = &[
    ".gitconfig", ".gitignore", ".gitignore_global", ".gitattributes", ".config/git/config", ".config/git/ignore",
    ".config/git/attributes", ".editorconfig", ".inputrc", ".terminfo", ".tool-versions",
    ".rustup", ".cargo/bin", ".cargo/env", ".cargo/config", ".cargo/config.toml",
    ".nvm", ".volta", ".fnm", ".bun", ".deno", ".local/share/fnm", ".local/share/pnpm",
    ".pyenv", ".local/lib", ".local/pipx", ".local/share/pipx", ".local/share/uv/python", ".local/share/uv/tools",
    ".virtualenvs", ".local/share/virtualenvs", ".config/pip", ".pip", ".config/uv",
    "miniconda3", "anaconda3", "miniforge3", ".conda/envs",
    "go/bin", "sdk", ".config/go/env", ".sdkman", ".jdks", ".gradle/caches", ".gradle/jdks",
    ".rbenv", ".rvm", ".gem/ruby", ".local/share/gem/ruby", ".dotnet", ".ghcup", ".opam", ".swiftly",
    ".asdf", ".local/share/mise", ".config/mise", ".nix-profile",
];

/// Variables that name a toolchain.
#[rustfmt::skip]
pub(super) const TOOLCHAIN_VARIABLES: &[&str] = &[
    "RUSTUP_HOME", "GOROOT", "JAVA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "NVM_DIR", "DOTNET_ROOT",
    "ANDROID_HOME",
];

/// Variables that name a file or folder of public certificates.
#[rustfmt::skip]
pub(super) const CERTIFICATE_VARIABLES: &[&str] = &[
    "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO",
    "PIP_CERT",
];

/// What the programs in a `bin` folder on `PATH` need from beside it. Node from conda stops without its `openssl.cnf`.
pub(super) const BESIDE_BIN: &[&str] = &["lib", "lib64", "libexec", "include", "pyvenv.cfg", "ssl/openssl.cnf"];

/// The variable that moves a toolchain's cache, and the folder in the project's cache that it is pointed to.
const CACHE_VARIABLES: &[(&str, &str)] = &[
    ("XDG_CACHE_HOME", "xdg"),
    ("CARGO_HOME", "cargo"),
    ("npm_config_cache", "npm"),
    ("PIP_CACHE_DIR", "xdg/pip"),
    ("UV_CACHE_DIR", "xdg/uv"),
    ("GOCACHE", "xdg/go-build"),
    ("GOPATH", "go"),
    ("GOMODCACHE", "go/pkg/mod"),
    ("GRADLE_USER_HOME", "gradle"),
    ("YARN_GLOBAL_FOLDER", "yarn"),
    ("BUN_INSTALL_CACHE_DIR", "bun"),
    ("CCACHE_DIR", "xdg/ccache"),
];

/// The variables that point toolchains to the project's `cache`.
pub fn cache_variables(cache: &Path, variables: &Variables) -> Vec<(&'static str, OsString)> {
    let mut set: Vec<_> = CACHE_VARIABLES.iter().map(|(name, folder)| (*name, cache.join(folder).into())).collect();
    let mut maven = variables.get("MAVEN_OPTS").unwrap_or_default().to_owned();
    maven.push(" -Dmaven.repo.local=");
    maven.push(cache.join("maven/repository"));
    // cargo would otherwise try to remove old downloads that belong to the user's own cache.
    set.extend([("MAVEN_OPTS", maven), ("CARGO_CACHE_AUTO_CLEAN_FREQUENCY", "never".into())]);
    set
}

/// A part of the user's own cache that shows through in the project's, so that nothing is downloaded twice.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SharedCache {
    /// The user's file or folder. It is readable, and never written.
    pub source: PathBuf,
    /// Where it appears, relative to the project's cache.
    pub name: PathBuf,
}

/// The user's caches that a command may read, whether or not they exist.
pub fn shared_caches(home: &Path, variables: &Variables) -> Vec<SharedCache> {
    let folder = |variable, default: PathBuf| variables.path(variable).map_or(default, Path::to_path_buf);
    let xdg = folder("XDG_CACHE_HOME", home.join(".cache"));
    let go_modules = folder("GOMODCACHE", folder("GOPATH", home.join("go")).join("pkg/mod"));
    let tools: [(PathBuf, &str, &[&str]); 7] = [
        (folder("CARGO_HOME", home.join(".cargo")), "cargo", &["registry", "git", "bin", "config.toml", "config"]),
        (folder("npm_config_cache", home.join(".npm")), "npm", &["_cacache"]),
        (folder("PIP_CACHE_DIR", xdg.join("pip")), "xdg/pip", &["http", "http-v2", "wheels"]),
        (go_modules, "go/pkg/mod", &["cache"]),
        (home.join(".m2"), "maven", &["repository"]),
        (folder("GRADLE_USER_HOME", home.join(".gradle")), "gradle", &["wrapper"]),
        (xdg, "xdg", &["node", "node-gyp", "ms-playwright", "yarn"]),
    ];
    let parts = tools.iter().flat_map(|(source, name, parts)| {
        parts.iter().map(move |part| SharedCache { source: source.join(part), name: Path::new(name).join(part) })
    });
    parts.collect()
}
