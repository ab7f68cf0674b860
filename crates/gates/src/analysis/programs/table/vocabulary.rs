//! The words that entries are written in.

macro_rules! vocabulary {
    ($(#[$doc:meta])* $name:ident { $($(#[$meaning:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(in crate::analysis::programs) enum $name {
            $($(#[$meaning])* $variant,)*
        }

        impl $name {
            pub(in crate::analysis::programs) fn named(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

vocabulary! {
    /// What a program takes an operand or an option's value for.
    Role {
        /// Mere text: a pattern, a number, a message.
        Text = "text",
        /// A file in both directions, if it looks like one.
        Guess = "guess",
        /// A file that is read.
        Read = "read",
        /// A file that the program is there to write.
        Write = "write",
        /// A file that the program is there to read and write.
        Edit = "edit",
        /// A file that is written by a program that otherwise reads.
        Output = "output",
        /// A file that is removed.
        Remove = "remove",
        /// A file of which only the metadata is looked at.
        Stat = "stat",
        /// A folder whose names are listed, or a file of which only the metadata is looked at.
        List = "list",
        /// A file that is read for the names of more operands.
        Names = "names",
        /// Text, or a file that is read if it is given as `@FILE` or `NAME=@FILE`.
        Data = "data",
        /// A filter in jq's language.
        Filter = "filter",
        /// A folder that the program enters first.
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
    /// What is true of a program, whatever its arguments.
    Trait {
        /// It only reads, unless an option makes it write.
        Reader = "reader",
        /// It uses no file but those that its entry names, and not its working folder.
        Fileless = "fileless",
        /// A long option may be cut short.
        Gnu = "gnu",
        /// Options end at the first operand.
        Ordered = "ordered",
        /// Options may follow operands on every system. Those of other native readers do not on BSD.
        Permutes = "permutes",
        /// The values of a cluster's options all follow the cluster.
        Detached = "detached",
        /// An option with one hyphen is a word, not a cluster.
        Wordy = "wordy",
        /// Its first word may be a cluster without a hyphen.
        Bundled = "bundled",
        /// Its scanner reads the words by itself.
        Raw = "raw",
        /// Its first operand is a subcommand.
        Subcommands = "subcommands",
        /// Its options may also follow a subcommand.
        Shares = "shares",
        /// Its name may end in a version.
        Versioned = "versioned",
        /// Without a file operand, it takes the working folder.
        Here = "here",
        /// It reaches what lies in a folder that it is given.
        Recursive = "recursive",
        /// Its output is some of its input's lines.
        Selects = "selects",
        /// Its output is a number or a hash.
        Counts = "counts",
        /// It is judged as the command inside.
        Wrapper = "wrapper",
        /// It needs its own allow, and the command inside meets only restrictions.
        Runner = "runner",
        /// Words like `NAME=VALUE` before its command set variables.
        Assigns = "assigns",
        /// It joins its command's words and hands them to a shell.
        Joins = "joins",
        /// It does nothing that a rule would have to allow.
        Idle = "idle",
        /// Only a rule that names it can allow it.
        Privileged = "privileged",
        /// It destroys, or does whatever its arguments say, so an approval holds for its exact words.
        Exact = "exact",
        /// It runs code, which comes from standard input unless an operand or an option gives it.
        Interpreter = "interpreter",
        /// Its first operand names what it runs, so an approval includes that.
        Task = "task",
        /// Each operand is a task of its own, so a restriction on one holds wherever it stands.
        Targets = "targets",
        /// Its subcommands nest deeper than the table goes, and end in a verb.
        Groups = "groups",
        /// Unless it is told which file to write, it writes in its working folder whatever its input says.
        Fills = "fills",
        /// It reads and writes files that cannot be named.
        Writes = "writes",
        /// It runs what cannot be named.
        Opaque = "opaque",
    }
}

vocabulary! {
    /// What giving an option means.
    Mark {
        /// The program reaches what lies in a folder that it is given.
        Recursive = "recursive",
        /// The files that are read are written too.
        InPlace = "in-place",
        /// Files are read that cannot be named.
        Reads = "reads",
        /// Files are written that cannot be named.
        Writes = "writes",
        /// Files in the working folder are written, whichever its input says.
        Fills = "fills",
        /// The files that would be changed are only read.
        Keeps = "keeps",
        /// It stands in for the first operand, as `grep -e` does.
        First = "first",
        /// All later words are operands.
        Last = "last",
        /// No command is run.
        Inert = "inert",
        /// The output is no longer what the program's traits say.
        Reshapes = "reshapes",
        /// The output is a number.
        Counts = "counts",
        /// An allow rule may skip it before a subcommand.
        Harmless = "harmless",
        /// Something else may run under the program's name.
        Hijacks = "hijacks",
        /// Something runs that cannot be named.
        Opaque = "opaque",
        /// An approval holds for the exact words.
        Exact = "exact",
    }
}
