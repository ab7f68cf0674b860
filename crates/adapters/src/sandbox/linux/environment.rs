//! The variables that the sandbox sets for a command.

use std::ffi::OsString;

use toolgate_domain::sandbox::{PrivateFolders, Variables, cache_variables};

/// Tells a command that it is sandboxed. Nothing that toolgate permits depends on it.
pub(super) const MARKER: &str = "TOOLGATE_SANDBOX";
const PROXY_VARIABLES: [&str; 6] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"];
const LOOPBACK: &str = "localhost,127.0.0.1,::1,0.0.0.0";

/// The variables to set on top of those that the command inherits.
pub(super) fn overrides(
    private: &PrivateFolders,
    inherited: &Variables,
    proxy_port: u16,
) -> Vec<(&'static str, OsString)> {
    let mut set = cache_variables(&private.cache, inherited);
    set.extend(PROXY_VARIABLES.map(|name| (name, format!("http://127.0.0.1:{proxy_port}").into())));
    set.extend([
        ("NO_PROXY", LOOPBACK.into()),
        ("no_proxy", LOOPBACK.into()),
        // For programs that ignore the proxy: the C library then asks for names over TCP, which the supervisor answers.
        ("RES_OPTIONS", "use-vc ndots:0".into()),
        // These would contact a registry at any command, and each would be reported as refused.
        ("npm_config_update_notifier", "false".into()),
        ("PIP_DISABLE_PIP_VERSION_CHECK", "1".into()),
        ("TMPDIR", private.temp.clone().into()),
        // Where zsh keeps here-documents.
        ("TMPPREFIX", private.temp.join("zsh").into()),
        (MARKER, "1".into()),
    ]);
    set
}
