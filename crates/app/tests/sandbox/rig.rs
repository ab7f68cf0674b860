//! Stands in for `toolgate run` where a test needs what the shipped program has no switch for.
//!
//! This test binary is started again, as the caller and as its supervisor, and variables say what to do.

use std::sync::Arc;
use std::{env, process};

use toolgate_adapters::config::PolicyLoader;
use toolgate_adapters::disk::Disk;
use toolgate_adapters::environment;
use toolgate_adapters::sandbox::{Supervision, SystemSandbox, Testing, describe_refusals};
use toolgate_domain::sandbox::{ExitStatus, Grants, PathGrant, Sandbox, SandboxedCommand};
use toolgate_domain::{Decision, Direction, Layer, Places, Policy, PolicyFile, PolicySource};

fn real_policy(command: &SandboxedCommand, places: &Arc<Places>) -> Policy {
    let files = PolicyLoader::new(places.clone()).load(&command.project_root, None);
    Policy::new(files, &command.project_root, places.clone(), Arc::new(Disk))
}

fn policy_that_allows_everything(command: &SandboxedCommand, places: &Arc<Places>) -> Policy {
    let file = PolicyFile::new(Layer::Global, None).with("external_directory", [("*", Decision::Allow)]);
    Policy::new([file].into_iter().collect(), &command.project_root, places.clone(), Arc::new(Disk))
}

#[test]
#[ignore = "the other tests start it"]
fn caller() {
    let Ok(line) = env::var("RIG_LINE") else { return };
    let list = |name| env::var(name).into_iter();
    let paths = |name, direction| list(name).map(move |path| PathGrant { path: path.into(), direction });
    let grants = Grants {
        paths: paths("RIG_READ", Direction::Read).chain(paths("RIG_WRITE", Direction::Both)).collect(),
        hosts: list("RIG_HOST").collect(),
        variables: list("RIG_VARIABLE").collect(),
    };
    let (arguments, project_root) = (vec!["-c".into(), line.into()], env::current_dir().unwrap());
    let command = SandboxedCommand {
        program: "bash".into(),
        arguments,
        project_root,
        grants,
        agent: None,
        host: env::var("RIG_CALLER").ok(),
    };
    let sandbox =
        SystemSandbox::new(["--exact", "rig::supervisor", "--ignored", "--nocapture", "--quiet", "--test-threads=1"]);
    let places = Arc::new(environment::places().unwrap());
    let finished = sandbox.run(&command, &real_policy(&command, &places)).unwrap();
    eprint!("{}", describe_refusals(&finished.refusals, &command.project_root, &places));
    process::exit(match finished.status {
        ExitStatus::Code(code) => code.into(),
        ExitStatus::Signal(signal) => 128 + signal,
    });
}

#[test]
#[ignore = "the other tests start it"]
fn supervisor() {
    if env::var("RIG_LINE").is_ok() {
        let testing = Testing {
            max_landlock_abi: env::var("RIG_ABI").ok().map(|version| version.parse().unwrap()),
            load_judging_policy: env::var("RIG_ALLOW_EVERYTHING").is_ok().then_some(&policy_that_allows_everything),
        };
        Supervision { load_policy: &real_policy, on_late_refusals: &|_, _, _| {}, testing }.run();
        process::exit(0);
    }
}
