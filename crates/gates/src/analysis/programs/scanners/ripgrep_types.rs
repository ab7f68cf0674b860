//! ripgrep's commonest file types, with every glob that its versions give them.

const TYPES: &str = "\
c: *.[chH] *.[chH].in *.cats
config: *.cfg *.conf *.config *.ini
cpp: *.[ChH] *.[ChH].in *.[ch]pp *.[ch]pp.in *.[ch]xx *.[ch]xx.in *.cc *.cc.in *.hh *.hh.in *.inl
cs csharp: *.cs
css: *.css *.scss
dart: *.dart
docker: *Dockerfile*
elixir: *.eex *.ex *.exs *.heex *.leex *.livemd
go: *.go
html: *.ejs *.htm *.html
java: *.java *.jsp *.jspx *.properties
js: *.js *.jsx *.vue *.cjs *.mjs
json: *.json composer.lock *.sarif
kotlin: *.kt *.kts
lua: *.lua
make: *.mak *.mk *[Mm]akefile*
markdown md: *.markdown *.md *.mdown *.mdwn *.mdx *.mkd *.mkdn
php: *.php *.php? *.pht *.phtml
protobuf: *.proto
py python: *.py *.pyi
rst: *.rst
ruby: *.gemspec *.rb *.rbw *.rake .irbrc Gemfile Rakefile config.ru
rust: *.rs
scala: *.sbt *.scala
sh: *sh *shrc *.env .env *login *logout *profile *zshenv
sql: *.psql *.sql
svelte: *.svelte *.svelte.ts
swift: *.swift
toml: *.toml Cargo.lock
ts typescript: *.ts *.tsx *.cts *.mts
txt: *.txt
vue: *.vue
xml: *.dtd *.rng *.sch *.xhtml *.xjb *.xml *.xml.dist *.xsd *.xsl *.xslt
yaml: *.yaml *.yml
zig: *.zig";

/// The globs of the type with this name.
pub(super) fn globs(name: &str) -> Option<impl Iterator<Item = &'static str> + use<>> {
    let mut types = TYPES.lines().filter_map(|line| line.split_once(": "));
    types.find(|(names, _)| names.split(' ').any(|it| it == name)).map(|(_, globs)| globs.split(' '))
}
