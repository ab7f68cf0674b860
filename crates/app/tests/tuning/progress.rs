//! Progress through a long log.

use crate::common::Sandbox;
use crate::common::terminal::on_terminal;
use crate::{LOG, bash};

#[test]
fn long_work_shows_progress_on_a_terminal_alone_and_wipes_it_before_the_answer() {
    let sandbox = Sandbox::new();
    sandbox.work(&[bash("ls")], "approve");
    let entry = sandbox.read(LOG);
    let table = [
        (&["log", "--summary"][..], "\rReading the log: "),
        (&["suggest"], "\rReplaying the calls: "),
        (&["diff", "starter", "current"], "\rReplaying the calls: "),
    ];
    for (arguments, label) in table {
        // Quick work shows nothing, so the log grows until it is long for this machine.
        let mut screens = (10..=20).map(|power| {
            sandbox.write(LOG, entry.repeat(1 << power));
            on_terminal(sandbox.command(arguments), "").1
        });
        let screen = screens.find(|screen| screen.contains(label)).unwrap();
        let piped = sandbox.run(arguments);
        assert_eq!(screen.rsplit_once("%\r\x1b[K").unwrap().1, piped.stdout);
        assert_eq!((piped.status, piped.stderr.as_str()), (Some(0), ""));
    }
}
