//! Each command's `--help`.

mod common;

#[test]
fn each_command_has_an_example_with_flags_that_it_knows() {
    let scratch = common::Scratch::new();
    let overview = scratch.asfuzz("--help").stdout;
    let listed = overview.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<&str> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|it| *it != "help").collect();
    assert!(commands.contains(&"run"), "{overview}");
    for command in commands {
        let help = scratch.asfuzz(&format!("{command} --help")).stdout;
        let (usage, examples) = help.split_once("\nExample").unwrap_or_else(|| panic!("{help}"));
        assert!(examples.contains(&format!("  asfuzz {command}")), "{help}");
        assert!(
            examples.split_whitespace().filter(|word| word.starts_with('-')).all(|it| usage.contains(it)),
            "{help}"
        );
    }
}
