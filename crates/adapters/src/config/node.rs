//! The tree that both the JSON and the YAML reader build. It borrows from the text, and keeps the line of each value.
//!
//! A repeated key's last value counts, so an object cannot be used until all of it has been read.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::de::value::SeqDeserializer;
use serde::de::{DeserializeSeed, Deserializer, Error, IntoDeserializer, MapAccess, Unexpected, Visitor};
use toolgate_domain::Diagnostic;

use super::diagnostics::{Diagnostics, SerdeError, within};

/// How deeply objects and lists may nest.
const MAX_DEPTH: usize = 32;

/// A value, and the line of its key, or its own if it has no key.
#[derive(Debug)]
pub(super) struct Node<'t> {
    pub(super) line: u32,
    pub(super) value: Value<'t>,
}

#[derive(Debug)]
pub(super) enum Value<'t> {
    Null,
    Bool(bool),
    Number(f64),
    Text(Cow<'t, str>),
    List(Vec<Node<'t>>),
    Map(Vec<Member<'t>>),
}

pub(super) type Member<'t> = (Cow<'t, str>, Node<'t>);

/// A key that one object has twice. It keeps its first place and its last value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RepeatedKey {
    /// The keys that lead to the object, joined by dots, such as `permission.bash`. Empty at the top.
    pub parent: String,
    /// The key.
    pub key: String,
    /// The line of the value that is lost.
    pub first_line: u32,
    /// The line of the value that replaces it.
    pub line: u32,
}

/// What a reader finds besides the tree.
#[derive(Debug, Default)]
pub(super) struct Notes {
    pub(super) faults: Diagnostics,
    pub(super) repeated: Vec<RepeatedKey>,
    /// Whether an error ended the reading. Every open object and list is then closed with what it has.
    pub(super) cut_short: bool,
}

impl Notes {
    pub(super) fn give_up(&mut self, fault: Diagnostic) {
        if !std::mem::replace(&mut self.cut_short, true) {
            self.faults.note(fault);
        }
    }

    /// Whether a reader may go into an object or a list at `depth`.
    pub(super) fn may_enter(&mut self, depth: usize, line: u32) -> bool {
        if depth >= MAX_DEPTH {
            self.give_up(
                Diagnostic::new(format!("it nests over the limit of {MAX_DEPTH} levels"), "flatten it").at(line),
            );
        }
        !self.cut_short
    }

    /// Makes an object of `members`.
    pub(super) fn close_map<'t>(&mut self, mut members: Vec<Member<'t>>) -> Value<'t> {
        let repeats = repeats(&members);
        if repeats.is_empty() {
            return Value::Map(members);
        }
        let mut is_lost = vec![false; members.len()];
        for (first, again) in repeats {
            let (key, first_line, line) = (members[first].0.to_string(), members[first].1.line, members[again].1.line);
            self.repeated.push(RepeatedKey { parent: String::new(), key, first_line, line });
            members.swap(first, again);
            is_lost[again] = true;
        }
        Value::Map(
            members.into_iter().zip(is_lost).filter_map(|(member, is_lost)| (!is_lost).then_some(member)).collect(),
        )
    }

    /// Records that the repeats from the `start`th on were found under `key`.
    pub(super) fn found_under(&mut self, start: usize, key: &str) {
        for repeat in &mut self.repeated[start..] {
            let key: String = key.chars().take(100).collect();
            repeat.parent = if repeat.parent.is_empty() { key } else { format!("{key}.{}", repeat.parent) };
        }
    }
}

/// Each repeat of a key, with the index of its first use.
fn repeats(members: &[Member<'_>]) -> Vec<(usize, usize)> {
    /// Up to here, comparing each pair is quicker than hashing.
    const FEW: usize = 8;
    let keys = members.iter().map(|(key, _)| &**key).enumerate();
    if members.len() <= FEW {
        return keys.filter_map(|(at, key)| Some((members[..at].iter().position(|it| it.0 == key)?, at))).collect();
    }
    let mut firsts = HashMap::with_capacity_and_hasher(members.len(), foldhash::fast::RandomState::default());
    keys.map(|(at, key)| (*firsts.entry(key).or_insert(at), at)).filter(|(first, at)| first != at).collect()
}

impl Value<'_> {
    /// The error for finding this value where `expected` belongs.
    pub(super) fn instead_of(&self, expected: &str) -> Diagnostic {
        let found = match self {
            Self::Null => Unexpected::Unit,
            Self::Bool(value) => Unexpected::Bool(*value),
            Self::Number(_) => Unexpected::Other("a number"),
            Self::Text(text) => Unexpected::Str(text),
            Self::List(_) => Unexpected::Seq,
            Self::Map(_) => Unexpected::Map,
        };
        SerdeError::invalid_type(found, &expected).diagnostic
    }
}

impl<'de> Deserializer<'de> for &Node<'_> {
    type Error = SerdeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, SerdeError> {
        let visited = match &self.value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(*value),
            // JSON has one kind of number: `6e5` and `24.0` are whole.
            Value::Number(number) if number.fract() == 0.0 => visitor.visit_i64(*number as i64),
            Value::Number(number) => visitor.visit_f64(*number),
            Value::Text(text) => visitor.visit_str(text),
            Value::List(items) => visitor.visit_seq(SeqDeserializer::new(items.iter())),
            Value::Map(members) => visitor.visit_map(Members(members)),
        };
        visited.map_err(|fault| fault.at(self.line))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, SerdeError> {
        if matches!(self.value, Value::Null) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, SerdeError> {
        let visited = match &self.value {
            Value::Text(name) => visitor.visit_enum((&**name).into_deserializer()),
            other => Err(other.instead_of(&format!("one of {}", names.join(", "))).into()),
        };
        visited.map_err(|fault: SerdeError| fault.at(self.line))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, SerdeError> {
        match &self.value {
            Value::Map(_) => self.deserialize_any(visitor),
            // serde would fill the fields from a list, by position.
            other => Err(other.instead_of("a map").at(self.line).into()),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map identifier ignored_any
    }
}

impl IntoDeserializer<'_, SerdeError> for &Node<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// The members of an object that serde has not taken yet.
pub(super) struct Members<'n, 't>(pub(super) &'n [Member<'t>]);

impl<'de> MapAccess<'de> for Members<'_, '_> {
    type Error = SerdeError;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, SerdeError> {
        let Some((key, node)) = self.0.first() else { return Ok(None) };
        seed.deserialize((&**key).into_deserializer()).map(Some).map_err(|fault: SerdeError| fault.at(node.line))
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, SerdeError> {
        let (key, node) = self.0.split_off_first().ok_or_else(|| SerdeError::custom("a value is missing"))?;
        seed.deserialize(node).map_err(|fault| within(key, fault.diagnostic.at(node.line)).into())
    }
}
