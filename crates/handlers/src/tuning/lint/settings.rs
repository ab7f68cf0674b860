//! Settings that are accepted and have no effect.

use toolgate_domain::{Layer, PolicyFile};

use super::Flaw;

pub(super) fn flaw(key: &str, file: &PolicyFile) -> Option<Flaw> {
    let (problem, help) = match key {
        "toolInputPreviewMaxLength" | "toolTextSummaryMaxLength" => (
            format!("{key} is retired and has no effect"),
            "remove it; promptFieldMaxWidth sets how much a prompt shows",
        ),
        "yoloMode" if file.layer() != Layer::Global => {
            (format!("{key} has no effect outside a global file"), "remove it, or move it to your global file")
        }
        "permissionDialogKeys" if file.settings.dialog_keys.contains_key("approveSessionBoth") => (
            "the key approveSessionBoth has no effect: an approval covers only the direction that was asked".to_owned(),
            "remove it",
        ),
        _ => return None,
    };
    Some(Flaw::warning("no-effect", problem, help))
}
