use std::time::{Duration, Instant};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use toolgate_domain::Settings;

use super::Dialog;
use super::line::Line;
use crate::transport::rpc::permission;
use crate::transport::rpc::question::{Chosen, Kind, Point, Question};

const DOWN: &str = "\x1b[B";
const RIGHT: &str = "\x1b[C";

fn question(subjects: &[&str], body: &str) -> Question {
    let reasons = vec![r#"bash "*": ask (~/.config/toolgate/config.json:3)"#.to_owned()];
    let point = |subject: &&str| Point { verb: "run".into(), subject: subject.to_string(), reasons: reasons.clone() };
    let mut question = Question {
        points: subjects.iter().map(point).collect(),
        body: body.to_owned(),
        remembers: subjects.iter().map(|subject| format!("{subject} *")).collect(),
        ..Question::new(
            Kind::Permission,
            "Allow bash?",
            permission::choices(permission::Offers { can_remember: true, ..Default::default() }),
        )
    };
    question.make_visible();
    question
}

fn screen(dialog: &mut Dialog, columns: usize, rows: usize) -> String {
    let lines = dialog.draw(columns, rows, 2, Instant::now());
    lines.iter().map(|line| line.text().trim_end().to_owned()).collect::<Vec<_>>().join("\n")
}

fn here_document() -> Dialog {
    let lines: String = (1..=60).map(|number| format!("line {number}\n")).collect();
    Dialog::new(
        question(&["tee notes", "git push"], &format!("tee notes <<EOF\n{lines}EOF\ngit push")),
        &Settings::default(),
    )
}

/// The answer after `keys`: the first comes `first` ms after the dialog opens, and the rest `gap` ms apart.
fn answer(double_press: bool, first: u64, gap: u64, keys: &[&str]) -> Option<Chosen> {
    let settings = Settings { double_press_to_confirm: Some(double_press), ..Settings::default() };
    let mut dialog = Dialog::new(question(&["git push"], "git push"), &settings);
    let opened = Instant::now();
    dialog.draw(80, 17, 0, opened);
    keys.iter().zip(0..).find_map(|(key, index)| dialog.press(key, opened + Duration::from_millis(first + gap * index)))
}

fn keys_of(sentence: &str) -> Vec<&str> {
    sentence.split_inclusive(|_| true).collect()
}

#[test]
fn a_choice_takes_two_deliberate_presses() {
    let cases: [(&[&str], Option<&str>); 9] = [
        (&["y"], None),
        (&["\r", "\r"], None),
        (&["y", "y"], Some("approve")),
        (&["s", "\r"], Some("approveSession")),
        (&[DOWN, "\r"], Some("approve")),
        (&[DOWN, DOWN, RIGHT, "\r", "\r"], Some("denyWithReason")),
        (&["q", DOWN, DOWN, DOWN, "\r"], Some("approveAlways")),
        (&["y", "\t", "y"], None),
        (&["\x03"], Some("denyAndStop")),
    ];
    for (keys, choice) in cases {
        assert_eq!(answer(true, 500, 100, keys).and_then(|chosen| chosen.choice).as_deref(), choice, "{keys:?}");
    }
    assert_eq!(answer(true, 0, 0, &["\x1b"]), Some(Chosen::default()));
    assert_eq!(answer(false, 500, 0, &["y"]).unwrap().choice.unwrap(), "approve");
}

#[test]
fn a_sentence_that_is_being_typed_as_the_dialog_opens_chooses_nothing() {
    for sentence in ["please also assess the session's tests\r", "yes, say yy\r", "aardvarks pass\r\r"] {
        for start in 0..sentence.len() {
            for (double_press, gap) in [(true, 60), (true, 280), (false, 60), (false, 280)] {
                let keys = keys_of(&sentence[start..]);
                assert_eq!(answer(double_press, gap, gap, &keys), None, "{keys:?}");
            }
        }
    }
}

#[test]
fn a_sentence_that_is_begun_or_pasted_later_chooses_nothing() {
    for keys in [keys_of("yes\r"), keys_of("say\r"), keys_of("assess\r"), vec!["\x1b[200~yy\r\x1b[201~", "\r"]] {
        assert_eq!(answer(true, 5000, 400, &keys), None, "{keys:?}");
    }
}

#[test]
fn the_letters_work_again_after_a_pause() {
    assert_eq!(answer(true, 0, 1100, &["q", "y", "y"]).unwrap().choice.unwrap(), "approve");
}

#[test]
fn a_reason_can_be_typed_mended_pasted_or_abandoned() {
    let typed = answer(true, 500, 100, &["r", "r", "n", "y", "\x7f", "o", "\x1b[200~\nway\x1b[201~", "\r"]);
    assert_eq!(typed, Some(Chosen { choice: Some("denyWithReason".into()), input: Some("no way".into()) }));
    let abandoned = answer(true, 500, 100, &["r", "r", "n", "\x1b", "y", "y"]);
    assert_eq!(abandoned, Some(Chosen { choice: Some("approve".into()), input: None }));
}

#[test]
fn a_long_here_document_leaves_the_choices_and_the_command_after_it_on_the_screen() {
    insta::assert_snapshot!(screen(&mut here_document(), 80, 17), @r#"
    ─ Allow bash? ───────────────────────────────────────────────── 2 more waiting ─
     run  tee notes
     run  git push
          ↳ bash "*": ask (~/.config/toolgate/config.json:3)

     │ tee notes <<EOF
     │ line 1
     ⋮ 60 more lines
     │ git push

     Session and always cover  tee notes * · git push *

       y  Yes, once                        n  No
       s  Yes, for this session            r  No, and say why
       a  Yes, always in this project      x  No, and stop the agent
     tab more (1/8) · a letter twice, or ↑↓ and enter · esc no
    ────────────────────────────────────────────────────────────────────────────────
    "#);
}

#[test]
fn a_narrow_screen_gets_one_column_of_choices() {
    insta::assert_snapshot!(screen(&mut here_document(), 44, 17), @r#"
    ─ Allow bash? ───────────── 2 more waiting ─
     run  tee notes
     run  git push
          ↳ bash "*": ask (~/.config/toolgate/c
            onfig.json:3)

     Session and always cover  tee notes * ·
     git push *

       y  Yes, once
       s  Yes, for this session
       a  Yes, always in this project
       n  No
       r  No, and say why
       x  No, and stop the agent
     tab more (1/12) · a letter twice, or ↑↓ an…
    ────────────────────────────────────────────
    "#);
}

#[test]
fn a_long_rule_in_the_review_wraps_under_itself() {
    let body = "Rules in a file\n  deny   path: *.env · *.key · *.pem · *.p12 · *.pfx".to_owned();
    let review = Question { body, ..Question::new(Kind::Review, "Permissions", Vec::new()) };
    insta::assert_snapshot!(screen(&mut Dialog::new(review, &Settings::default()), 40, 17), @r"
    ─ Permissions ───────── 2 more waiting ─
     Rules in a file
       deny   path: *.env · *.key · *.pem
              · *.p12 · *.pfx

     ↑↓ and enter · esc close
    ────────────────────────────────────────
    ");
}

#[test]
fn more_asks_than_fit_still_show_a_reason() {
    let commands: Vec<_> = (1..=15).map(|number| format!("touch {number}")).collect();
    let many = question(&commands.iter().map(String::as_str).collect::<Vec<_>>(), &commands.join("; "));
    insta::assert_snapshot!(screen(&mut Dialog::new(many, &Settings::default()), 80, 17), @r#"
    ─ Allow bash? ───────────────────────────────────────────────── 2 more waiting ─
     run  touch 1
     run  touch 2
     run  touch 3
     run  touch 4
     run  touch 5
          ↳ bash "*": ask (~/.config/toolgate/config.json:3)
     ⋮ and 10 more

     Session and always cover  touch 1 * · touch 2 * · touch 3 * · touch 4 * ·
                               touch 5 * · touch 6 * · touch 7 * · touch 8 * · tou…

       y  Yes, once                        n  No
       s  Yes, for this session            r  No, and say why
       a  Yes, always in this project      x  No, and stop the agent
     tab more (1/4) · a letter twice, or ↑↓ and enter · esc no
    ────────────────────────────────────────────────────────────────────────────────
    "#);
}

#[test]
fn the_pages_show_all_that_the_summary_leaves_out() {
    let mut dialog = here_document();
    let summary = screen(&mut dialog, 80, 17);
    let mut turn = || {
        dialog.press("\t", Instant::now());
        Some(screen(&mut dialog, 80, 17)).filter(|page| *page != summary)
    };
    let pages: String = std::iter::from_fn(&mut turn).collect();
    assert!((1..=60).all(|number| pages.contains(&format!("│ line {number}\n"))), "{pages}");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_text_or_key_takes_the_dialog_off_its_screen_or_puts_a_control_character_on_it(
        subjects in prop::collection::vec(prop::collection::vec(any::<char>(), 0..90), 0..8),
        keys in prop::collection::vec(prop::sample::select(&["\t", "r", "\r", "漢", "\u{202e}", DOWN, RIGHT][..]), 0..12),
        columns in 0..100usize,
        rows in 6..30usize,
    ) {
        let subjects: Vec<String> = subjects.into_iter().map(String::from_iter).collect();
        let subjects: Vec<&str> = subjects.iter().map(String::as_str).collect();
        let mut dialog = Dialog::new(question(&subjects, &subjects.join("\n")), &Settings::default());
        let mut now = Instant::now();
        for key in keys {
            let lines = dialog.draw(columns, rows, 12, now);
            prop_assert!(lines.len() <= rows, "{} rows", lines.len());
            prop_assert!(lines.iter().all(|line| line.width() <= columns));
            prop_assert!(lines.iter().map(Line::text).all(|text| crate::terminal::visible(&text) == text));
            now += Duration::from_secs(2);
            dialog.press(key, now);
        }
    }
}
