//! The words that the table's entries are written in. The build script shares this file.

macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident { $($(#[$meaning:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum $name {
            $($(#[$meaning])* $variant,)*
        }

        #[allow(dead_code, reason = "the build script reads words, and the library reads codes")]
        impl $name {
            /// Every variant, at the index of its code in the compiled table.
            pub(crate) const ALL: &[Self] = &[$(Self::$variant,)*];

            pub(crate) fn from_word(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

vocabulary! {
    /// What an operand, or an option's value, means to the program.
    Role {
        /// Not a file: a pattern, a number, a message.
        Text = "text",
        /// Not known. If it looks like a file, it counts as read and written.
        Guess = "guess",
        /// A file that is read.
        Read = "read",
        /// A file that is loaded and not printed, such as the key of `ssh -i`.
        Load = "load",
        /// A file that is written as the program's purpose, such as an operand of `touch`.
        Write = "write",
        /// A file that is read and written as the program's purpose, such as an operand of `gzip`.
        Edit = "edit",
        /// A file that is written by a program that otherwise only reads, as in `sort -o FILE`.
        Output = "output",
        /// A file that is removed.
        Remove = "remove",
        /// A file of which only the metadata is read.
        Stat = "stat",
        /// A folder whose names are listed, or a file of which only the metadata is read.
        List = "list",
        /// A file that holds the names of more operands.
        Names = "names",
        /// Text, or a file that is read if it is given as `@FILE` or `NAME=@FILE`.
        Data = "data",
        /// A filter in jq's language.
        Filter = "filter",
        /// A folder that the program changes to before it does anything else.
        Folder = "folder",
        /// A git revision or pathspec, whose content is shown.
        Revision = "revision",
        /// A line of shell that is run.
        Script = "script",
        /// A command that is run: this word and all after it, or, after an option, those up to `;`.
        Command = "command",
    }
}

vocabulary! {
    /// How many values an option takes. The words are the signs that follow `=` in the table.
    Arity {
        None = "none",
        /// One, but only in the same word, as in `--color=auto`.
        Attached = "?",
        One = "",
        /// One in some versions of the program and none in others.
        OneOrNone = "~",
        Two = ",",
    }
}

vocabulary! {
    /// What is true of a program, whatever its arguments. An entry lists these after `is:`.
    Property {
        /// It only reads, unless an option makes it write.
        ReadOnly = "read-only",
        /// It uses no file but those that its entry names, and not its working folder.
        NoFiles = "no-files",
        /// A long option may be abbreviated, as GNU's parser allows.
        Abbreviations = "abbreviations",
        /// Options end at the first operand.
        OptionsFirst = "options-first",
        /// Options may follow operands on every system. Other native read-only programs take them for files on BSD.
        OptionsAnywhere = "options-anywhere",
        /// The values of a cluster's options all follow the cluster, as in `tree -LP 2 '*.rs'`.
        DetachedValues = "detached-values",
        /// A word with one hyphen is one long option, not a cluster of short ones, as in `go test -run`.
        SingleDashLong = "single-dash-long",
        /// Its first word may be a cluster without a hyphen, as in `tar czf`.
        DashlessCluster = "dashless-cluster",
        /// Its scanner parses the words, and the common parser is not used.
        OwnParser = "own-parser",
        /// Its first operand is a subcommand.
        Subcommands = "subcommands",
        /// Its options may also follow a subcommand.
        InheritedOptions = "inherited-options",
        /// Its name may end in a version, as in `python3.12`.
        Versioned = "versioned",
        /// Without a file operand, it works on the working folder.
        DefaultsToCwd = "defaults-to-cwd",
        /// It descends into the folders that it is given.
        Recursive = "recursive",
        /// It prints some of its input's lines, unchanged.
        FiltersLines = "filters-lines",
        /// It prints a number or a hash.
        PrintsNumber = "prints-number",
        /// It only runs another command, and is judged as that command.
        Wrapper = "wrapper",
        /// It runs another command, but needs its own allow. The inner command meets only restrictions.
        Runner = "runner",
        /// Words like `NAME=VALUE` before its command set variables.
        SetsVariables = "sets-variables",
        /// It joins its command's words with spaces and hands them to a shell.
        JoinsCommand = "joins-command",
        /// It does nothing that a rule would have to allow.
        NoRuleNeeded = "no-rule-needed",
        /// It gains privileges, so only a rule that names it can allow it.
        Privileged = "privileged",
        /// It is destructive, or does whatever its arguments say, so an approval covers only its exact words.
        ExactApproval = "exact-approval",
        /// It runs code, which comes from standard input unless an operand or an option gives it.
        Interpreter = "interpreter",
        /// It runs the file that it is given, although it is no interpreter, as `source` and `go run` do.
        RunsFile = "runs-file",
        /// Its first operand names the task that it runs, so an approval includes that operand.
        Task = "task",
        /// Each operand is a task of its own, so a restriction on one holds wherever it stands.
        Targets = "targets",
        /// Its subcommands nest deeper than the table goes and end in a verb, as in `gcloud sql instances list`.
        NestedGroups = "nested-groups",
        /// Unless it is told which file to write, it writes files of its own choice in the working folder.
        WritesCwd = "writes-cwd",
        /// It reads and writes files that its arguments do not name.
        WritesUnknown = "writes-unknown",
        /// It runs commands that cannot be determined.
        RunsUnknown = "runs-unknown",
        /// It can send any data to any host.
        SendsData = "sends-data",
        /// It fetches content from the network, and prints or saves it.
        Downloads = "downloads",
        /// An `=` between a short option and its value is dropped, so `-X=GET` is `-X GET`, as with pflag and clap.
        StripsEquals = "strips-equals",
        /// The table lists all of its options that are safe, so no specific allow covers a use of any other. On a
        /// program with subcommands, this holds for those that are read-only. Native read-only programs always have it.
        ListedOptions = "listed-options",
    }
}

vocabulary! {
    /// What giving an option does. An entry writes these after the option, each with a `!`.
    OptionEffect {
        /// The program descends into the folders that it is given.
        Recursive = "recursive",
        /// The files that are read are written too.
        InPlace = "in-place",
        /// Files are read that the arguments do not name.
        ReadsUnknown = "reads-unknown",
        /// Files are written that the arguments do not name.
        WritesUnknown = "writes-unknown",
        /// Files of the program's choice are written in the working folder.
        WritesCwd = "writes-cwd",
        /// The files that would be changed are only read, as in a dry run.
        NoWrite = "no-write",
        /// It takes the place of the first operand, as `grep -e` does.
        ReplacesOperand = "replaces-operand",
        /// All later words are operands.
        EndsOptions = "ends-options",
        /// The inner command is not run, as with `command -v`.
        NoCommand = "no-command",
        /// The output no longer has the form that the program's properties describe.
        Reformats = "reformats",
        /// The output is a number.
        PrintsNumber = "prints-number",
        /// An allow rule may skip it before a subcommand.
        Harmless = "harmless",
        /// Other code may run under the program's name, so a specific allow no longer applies.
        Hijacks = "hijacks",
        /// Something runs that cannot be determined.
        RunsUnknown = "runs-unknown",
        /// An approval covers only the exact words.
        ExactApproval = "exact-approval",
    }
}
