use serde_json::{Value, json};
use toolgate_adapters::config::{Preset, parse, schema};
use toolgate_domain::Layer;

/// The part of JSON Schema that ours uses. A keyword that it does not know fails the test.
fn is_valid(value: &Value, schema: &Value, root: &Value) -> bool {
    let Some(keywords) = schema.as_object() else { return schema == true };
    let members = || value.as_object().into_iter().flatten();
    let length = value.as_str().map(|text| text.chars().count() as u64);
    let one_or_list = |it: &Value| it.as_array().cloned().unwrap_or_else(|| vec![it.clone()]);
    keywords.iter().all(|(keyword, wanted)| match &**keyword {
        "$schema" | "title" | "description" | "default" | "format" | "definitions" => true,
        "$ref" => is_valid(value, root.pointer(&wanted.as_str().unwrap()[1..]).unwrap(), root),
        "allOf" => one_or_list(wanted).iter().all(|schema| is_valid(value, schema, root)),
        "anyOf" => one_or_list(wanted).iter().any(|schema| is_valid(value, schema, root)),
        "enum" => one_or_list(wanted).contains(value),
        "type" => one_or_list(wanted).contains(&type_of(value).into()),
        "minimum" => value.as_f64().is_none_or(|number| Some(number) >= wanted.as_f64()),
        "minLength" => length.is_none() || length >= wanted.as_u64(),
        "maxLength" => length <= wanted.as_u64(),
        "pattern" => value.as_str().is_none_or(|text| {
            let classes: String =
                text.to_lowercase().chars().map(|it| format!("[{it}{}]", it.to_uppercase())).collect();
            wanted.as_str().unwrap().split(['(', '|', ')']).any(|word| word == classes)
        }),
        "items" => value.as_array().into_iter().flatten().all(|item| is_valid(item, wanted, root)),
        "required" => !value.is_object() || one_or_list(wanted).iter().all(|key| members().any(|it| key == it.0)),
        "propertyNames" => members().all(|(key, _)| is_valid(&json!(key), wanted, root)),
        "properties" => members().all(|(key, member)| wanted.get(key).is_none_or(|it| is_valid(member, it, root))),
        "additionalProperties" => {
            members().all(|(key, member)| schema["properties"].get(key).is_some() || is_valid(member, wanted, root))
        }
        other => panic!("the schema uses {other}"),
    })
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().unwrap().fract() == 0.0 => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// `value` with one change, anywhere in it.
fn changed(value: &Value) -> Vec<Value> {
    let others = json!([null, true, -1, 0, 1.5, 7, "", "x", "two words", "DENY", "read", [], ["x"], [1], {}, {"x": 1}]);
    let mut all = others.as_array().unwrap().clone();
    for (key, member) in value.as_object().into_iter().flatten() {
        let mut object = value.as_object().unwrap().clone();
        for member in changed(member) {
            object[key] = member;
            all.push(object.clone().into());
        }
        object.remove(key);
        all.push(object.clone().into());
        object.insert("other".into(), member.clone());
        all.push(object.into());
    }
    all
}

#[test]
fn the_schema_and_the_parser_accept_the_same_files() {
    let schema: Value = serde_json::from_str(&schema()).unwrap();
    let value = |text| jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default()).unwrap();
    let sample = value(include_str!("every_setting.jsonc"));
    assert!(schema["properties"].as_object().unwrap().keys().all(|key| sample.get(key).is_some()));
    assert!(is_valid(&sample, &schema, &schema));
    assert!(Preset::all().iter().all(|preset| is_valid(&value(preset.text()), &schema, &schema)));
    for file in changed(&sample) {
        let parsed = parse(&file.to_string(), Layer::Global, None);
        let faults = [parsed.faults, parsed.file.warnings].concat();
        assert_eq!(is_valid(&file, &schema, &schema), faults.is_empty(), "{file}\n{faults:?}");
    }
}
