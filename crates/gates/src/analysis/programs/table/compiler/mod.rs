//! Compiles the table's text files. The build script runs this, so a mistake in an entry fails the build.

mod encode;
mod parse;

pub(crate) use encode::Compiled;

/// One text file of the table.
pub(crate) struct Source<'t> {
    pub(crate) name: &'t str,
    pub(crate) text: &'t str,
}

/// Compiles the files of programs and the files of risks. An error names the file and the line.
pub(crate) fn compile(programs: &[Source<'_>], risks: &[Source<'_>]) -> Result<Compiled, String> {
    let programs = programs.iter().map(parse::programs).collect::<Result<Vec<_>, _>>()?;
    let risks = risks.iter().map(parse::risks).collect::<Result<Vec<_>, _>>()?;
    encode::encode(
        &programs.into_iter().flatten().collect::<Vec<_>>(),
        &risks.into_iter().flatten().collect::<Vec<_>>(),
    )
}
