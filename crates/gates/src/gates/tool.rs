//! The tool gate: the rules of the tool's own surface, such as `bash` for each command of a line.

use std::sync::Arc;

use toolgate_domain::shell::ShellCommand;
use toolgate_domain::wildcard::HOLE;
use toolgate_domain::{AccessIntent, Gate, GateDescriptor, GateResult, Request, surface};
use url::{Position, Url};

use super::skill_read;
use crate::analysis::effects::CallEffects;
use crate::analysis::shell::Analysis;
use crate::context::GateContext;

pub(crate) fn gate(request: &Request, effects: &CallEffects, context: &GateContext<'_>) -> Vec<GateResult> {
    let tool = &context.call.call.tool;
    let whole_call = |intent| GateDescriptor::new(Gate::Tool, intent, tool);
    if let Some(cause) = &effects.malformed {
        return vec![whole_call(AccessIntent::Malformed).noting(cause).into()];
    }
    let value = |surface: &str, values: &[String], shown: &str| {
        GateDescriptor::new(
            Gate::Tool,
            AccessIntent::Value { surface: surface.to_owned(), values: values.to_vec() },
            shown,
        )
    };
    let by_name = || whole_call(AccessIntent::Bookkeeping(tool.to_lowercase()));
    let mut descriptors = Vec::new();
    match request {
        Request::Shell { .. } | Request::ForeignShell { .. } => {
            descriptors.push(whole_call(AccessIntent::WholeSurface(surface::BASH.to_owned())));
            // If the tool has another name than `bash`, a rule on that name applies too.
            descriptors.extend((!tool.eq_ignore_ascii_case(surface::BASH)).then(by_name));
            descriptors.extend(effects.analyses.iter().flat_map(commands));
            if let Request::ForeignShell { line } = request {
                let unknown = GateDescriptor::new(Gate::Tool, AccessIntent::UnknownCommand, line);
                descriptors.push(unknown.noting("only bash is understood"));
            }
        }
        Request::Mcp { targets, .. } => descriptors.push(value(surface::MCP, targets, targets.first().unwrap_or(tool))),
        Request::Skill(name) => descriptors.push(skill_read::descriptor(Gate::Tool, name)),
        Request::Task(name) => descriptors.push(value(surface::TASK, std::slice::from_ref(name), name)),
        Request::WebFetch(urls) if urls.is_empty() => {
            descriptors.push(whole_call(AccessIntent::Malformed).noting("it names no URL"));
        }
        Request::WebFetch(urls) => descriptors.extend(urls.iter().map(|url| fetch(url))),
        Request::Bookkeeping => descriptors.push(by_name()),
        Request::Other { .. } => descriptors.push(value(&tool.to_lowercase(), &["*".to_owned()], tool)),
        Request::Files(_) | Request::Malformed(_) => {}
    }
    let files = effects.accesses.iter().filter_map(|it| Some(it.descriptor(Gate::Tool, it.mode.tool_rules?)));
    let limit = effects.over_limit.iter().map(|limit| whole_call(AccessIntent::OverLimit).noting(limit));
    descriptors.into_iter().chain(files).chain(limit).map(GateResult::Check).collect()
}

fn commands(analysis: &Analysis) -> impl Iterator<Item = GateDescriptor> {
    let known = analysis.commands.iter().map(|command| {
        let descriptor = GateDescriptor::new(Gate::Tool, AccessIntent::Command(Arc::clone(command)), show(command));
        match &command.hijacked_by {
            Some(cause) => descriptor.noting(format!("{cause} can change what it does, so no specific allow applies")),
            None => descriptor,
        }
    });
    let pipelines = analysis.pipelines.iter().map(|stages| {
        let shown: Vec<&str> = stages.iter().map(|stage| stage.first().map_or("…", |it| it.typed.as_str())).collect();
        GateDescriptor::new(Gate::Tool, AccessIntent::Pipeline(stages.clone()), shown.join(" | "))
    });
    let unknown = analysis.unknowns.iter().map(|unknown| {
        GateDescriptor::new(Gate::Tool, AccessIntent::UnknownCommand, &unknown.typed)
            .noting(unknown.why.clone())
            .advising(unknown.help.to_string())
    });
    known.chain(pipelines).chain(unknown)
}

/// The words that will run, quoted where they need it. An unknown word is clearer as it was typed.
fn show(command: &ShellCommand) -> String {
    if !command.is_literal() && command.typed.contains(command.base_name()) {
        return command.typed.clone();
    }
    let mut shown = String::with_capacity(command.typed.len());
    for word in command.words() {
        if !shown.is_empty() {
            shown.push(' ');
        }
        match word.is_empty() || word.contains(|it: char| it.is_whitespace() || "'\"\\|&;<>()$`".contains(it)) {
            true => shown.extend(["'", &word.replace('\'', r"'\''"), "'"]),
            false => shown.push_str(word),
        }
    }
    shown.replace(HOLE, "…")
}

fn fetch(given: &str) -> GateDescriptor {
    // Hosts take `example.com/page` and `localhost:3000` too.
    let parsed = Url::parse(given).ok().filter(|url| url.has_host() || url.scheme() == "file");
    let Some(url) = parsed.or_else(|| Url::parse(&format!("https://{given}")).ok()) else {
        return GateDescriptor::new(Gate::Tool, AccessIntent::Malformed, given).noting("this is not a URL");
    };
    let host = url.host_str().unwrap_or_default().trim_end_matches('.').to_owned();
    let url = format!("{}://{host}{}", url.scheme(), &url[Position::AfterHost..Position::AfterQuery]);
    GateDescriptor::new(Gate::Tool, AccessIntent::Url { host, url: url.clone() }, url)
}
