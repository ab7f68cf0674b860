//! The smallest client of `toolgate serve`: `client TOOLGATE COMMAND...` says whether each command may run in the
//! current folder, and asks on the terminal when it has to. It runs none of them.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (toolgate, commands) = arguments.split_first().ok_or("usage: client TOOLGATE COMMAND...")?;
    judge(Command::new(toolgate), &std::env::current_dir()?, commands, io::stdin().lock(), io::stdout())
}

pub(crate) fn judge(
    mut toolgate: Command,
    root: &std::path::Path,
    commands: &[String],
    mut keyboard: impl BufRead,
    mut screen: impl Write,
) -> Result<(), Box<dyn Error>> {
    let mut server = toolgate.arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut to_server = server.stdin.take().ok_or("no pipe")?;
    let mut from_server = BufReader::new(server.stdout.take().ok_or("no pipe")?).lines();
    let session = format!("example-{}", std::process::id());

    let start = json!({"session": session, "root": root, "canAsk": true});
    writeln!(to_server, "{}", json!({"jsonrpc": "2.0", "method": "session/start", "params": start}))?;
    for (id, command) in commands.iter().enumerate() {
        let call = json!({"session": session, "tool": "bash", "input": {"command": command}});
        writeln!(to_server, "{}", json!({"jsonrpc": "2.0", "id": id, "method": "tool/call", "params": call}))?;
        let response = loop {
            let message: Value = serde_json::from_str(&from_server.next().ok_or("toolgate has ended")??)?;
            match message["method"].as_str() {
                None => break message,
                Some("prompt/show") => {
                    let result = json!({"choice": ask(&message["params"], &mut keyboard, &mut screen)?});
                    writeln!(to_server, "{}", json!({"jsonrpc": "2.0", "id": message["id"], "result": result}))?;
                }
                Some(_) => {}
            }
        };
        let may_run = response["result"]["outcome"] == "allow";
        writeln!(screen, "{command}: {}", if may_run { "may run" } else { "blocked" })?;
    }
    // The end of its input ends the session.
    drop(to_server);
    server.wait()?;
    Ok(())
}

/// The id of the choice whose key the user types, or `null` for a no.
fn ask(prompt: &Value, keyboard: &mut impl BufRead, screen: &mut impl Write) -> io::Result<Value> {
    let text = |field: &Value| field.as_str().unwrap_or_default().to_owned();
    let choices = prompt["choices"].as_array().cloned().unwrap_or_default();
    writeln!(screen, "{}", text(&prompt["text"]))?;
    for choice in &choices {
        writeln!(screen, "[{}] {}", text(&choice["key"]), text(&choice["label"]))?;
    }
    let mut typed = String::new();
    keyboard.read_line(&mut typed)?;
    Ok(choices.iter().find(|choice| choice["key"] == typed.trim()).map_or(Value::Null, |choice| choice["id"].clone()))
}
