//! Comparing file names as a disk that ignores letter case and Unicode form does.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// A spelling of `name` that is the same for every name that such a disk takes for the same file.
///
/// ```
/// use toolgate_domain::fold_name;
///
/// assert_eq!(fold_name(".ENV"), ".env");
/// assert_eq!(fold_name("ſettings"), "settings");
/// assert_eq!(fold_name("CAF\u{c9}"), fold_name("cafe\u{301}"));
/// ```
pub fn fold_name(name: &str) -> Cow<'_, str> {
    if !name.is_ascii() {
        // Going through upper case joins letters that have two lower-case forms, such as `s` and `ſ`.
        let upper = name.nfd().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
        return upper.flat_map(char::to_lowercase).nfd().collect();
    }
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) { name.to_ascii_lowercase().into() } else { name.into() }
}
