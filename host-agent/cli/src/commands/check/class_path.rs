//! `sandweft check --classpath`: the methods that each probe would be woven into.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use foldhash::{HashMap, HashSet};
use sandweft_model::interception::{MethodSpec, take_source_type};
use sandweft_model::problem::Printable;
use sandweft_sandbox::Probe;
use sandweft_weaver::Class;
use walkdir::WalkDir;

use crate::terminal::{count_of, say};

/// Of a class file, or of a jar inside a jar.
const MAX_ENTRY_BYTES: u64 = 512 << 20;

/// A method that fits a spec, if its class turns out to be the right subtype.
struct Candidate<'a> {
    probe: usize,
    spec: &'a MethodSpec,
    class: String,
    signature: String,
}

struct Survey<'a> {
    probes: &'a [Probe],
    supertypes: HashMap<String, Vec<String>>,
    candidates: Vec<Candidate<'a>>,
}

/// `class_path` is as for `java`: jars, folders of classes, and `FOLDER/*`.
pub fn show_matches(probes: &[Probe], class_path: &str) -> Result<()> {
    ensure!(
        !probes.is_empty(),
        "--classpath shows what probes match, and the config names none; add `probe=NAME`"
    );
    let mut survey = Survey { probes, supertypes: HashMap::default(), candidates: Vec::new() };
    for entry in std::env::split_paths(class_path).filter(|entry| !entry.as_os_str().is_empty()) {
        survey.read_entry(&entry).with_context(|| format!("cannot read {}", entry.display()))?;
    }
    let mut out = io::stdout().lock();
    for (index, probe) in probes.iter().enumerate() {
        let found = survey
            .candidates
            .iter()
            .filter(|found| found.probe == index && survey.is_of(&found.class, found.spec));
        let methods: BTreeSet<_> =
            found.map(|found| format!("{}.{}", found.class, found.signature)).collect();
        let classes = survey.supertypes.len() as u64;
        writeln!(
            out,
            "{probe} matches {} in {} read",
            count_of(methods.len() as u64, "method"),
            count_of(classes, "class file")
        )?;
        methods.iter().try_for_each(|method| writeln!(out, "  {}", Printable(method)))?;
    }
    Ok(())
}

impl Survey<'_> {
    fn read_entry(&mut self, entry: &Path) -> Result<()> {
        let (folder, depth, extension) = match entry.ends_with("*") {
            true => (entry.with_file_name("."), 1, "jar"),
            false if entry.is_dir() => (entry.into(), usize::MAX, "class"),
            false => return self.read_jar(File::open(entry)?, true),
        };
        for file in WalkDir::new(folder).max_depth(depth).follow_links(true) {
            let path = file?.into_path();
            match path.extension().filter(|found| *found == extension) {
                Some(_) if extension == "jar" => {
                    self.read_entry(&path).with_context(|| path.display().to_string())?
                }
                Some(_) => self.read_class(&std::fs::read(&path)?, &path.to_string_lossy()),
                None => {}
            }
        }
        Ok(())
    }

    /// Jars inside a jar, as in a war or a Spring Boot application, are read too.
    fn read_jar(&mut self, jar: impl Read + Seek, is_outer: bool) -> Result<()> {
        let mut jar = zip::ZipArchive::new(io::BufReader::new(jar)).context("it is not a jar")?;
        for index in 0..jar.len() {
            let entry = jar.by_index(index)?;
            let name = entry.name().to_owned();
            if name.ends_with(".class") || is_outer && name.ends_with(".jar") {
                let mut bytes = Vec::new();
                entry.take(MAX_ENTRY_BYTES).read_to_end(&mut bytes)?;
                match name.ends_with(".jar") {
                    true => self.read_jar(Cursor::new(bytes), false).context(name)?,
                    false => self.read_class(&bytes, &name),
                }
            }
        }
        Ok(())
    }

    fn read_class(&mut self, bytes: &[u8], file: &str) {
        let class = match Class::parse(bytes) {
            Ok(class) => class,
            Err(error) => return say(format_args!("{file} is left out: {error}")),
        };
        let name = class.name().replace('/', ".");
        for (index, probe) in self.probes.iter().enumerate().filter(|(_, probe)| probe.reach.covers(&name)) {
            let specs = probe.declaration.interceptions.iter().flat_map(|interception| &interception.methods);
            for spec in specs.filter(|spec| spec.subtypes || spec.names_class(&name)) {
                for method in
                    class.methods().iter().filter(|method| !method.is_abstract() && !method.is_native())
                {
                    let (method_name, descriptor) = (method.name(), method.descriptor());
                    if spec.matches_method(&method_name, &descriptor)
                        && spec.matches_annotations(method.annotations().chain(class.annotations()))
                    {
                        let mut parameters = descriptor.trim_start_matches('(');
                        let types: Vec<_> =
                            std::iter::from_fn(|| take_source_type(&mut parameters)).collect();
                        let signature = format!("{method_name}({})", types.join(", "));
                        self.candidates.push(Candidate {
                            probe: index,
                            spec,
                            class: name.clone(),
                            signature,
                        });
                    }
                }
            }
        }
        let supertypes = class.super_name().into_iter().chain(class.interface_names());
        self.supertypes
            .entry(name)
            .or_insert_with(|| supertypes.map(|name| name.replace('/', ".")).collect());
    }

    fn is_of(&self, class: &str, spec: &MethodSpec) -> bool {
        let (mut left, mut seen) = (vec![class], HashSet::default());
        while let Some(class) = left.pop() {
            if spec.names_class(class) {
                return true;
            } else if seen.insert(class) {
                left.extend(self.supertypes.get(class).into_iter().flatten().map(String::as_str));
            }
        }
        false
    }
}
