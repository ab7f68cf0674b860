//! The built-in presets. Each is an ordinary policy file in this folder, which the build script compiles. To add a
//! preset, add a file.

use toolgate_domain::{CompiledGroup, CompiledRule, CompiledRules, Decision, Extension, Layer, PolicyFile};

use super::document;

/// One built-in policy file.
#[derive(Debug)]
pub struct Preset {
    text: &'static str,
    /// Each name in its `extends`, with its line.
    extends: &'static [(&'static str, u32)],
    /// Its settings as a JSON object, or nothing if it has none.
    settings: &'static str,
    rules: CompiledRules,
}

static PRESETS: &[Preset] = include!(concat!(env!("OUT_DIR"), "/presets.rs"));

impl Preset {
    /// Every preset, in alphabetical order.
    pub fn all() -> &'static [Self] {
        PRESETS
    }

    /// The preset that `extends` knows by this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        PRESETS.iter().find(|preset| preset.name() == name)
    }

    /// Its name in `extends`.
    pub fn name(&self) -> &'static str {
        self.rules.preset
    }

    /// The file as it is written, with its comments.
    pub fn text(&self) -> &'static str {
        self.text
    }

    /// Its own rules and settings, for a file of `layer` to extend. Those of the presets that it extends are not included.
    pub fn file(&'static self, layer: Layer) -> PolicyFile {
        let mut file = PolicyFile::from_preset(&self.rules, layer);
        let extends = self.extends.iter().map(|&(name, line)| Extension { name: name.to_owned(), line });
        file.extends = (!self.extends.is_empty()).then(|| extends.collect());
        if !self.settings.is_empty() {
            file.settings = document::parse(self.settings, layer, None).file.settings;
        }
        file
    }
}
