//! How long a model takes to load: `cargo bench -p muster-fom [-- FOLDER]`.
//!
//! The folder holds 1516-2010 or 1516-2025 modules, and is RPR FOM 3 beside the checkout unless
//! given. Each figure is the median of several runs, from bytes in memory to a checked model.

use std::hint::black_box;
use std::time::Instant;

use muster_fom::{Format, Model, Source};

const RUNS: usize = 15;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let folder =
        folder.unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/foms/rpr3").to_owned());
    let sources = Source::load([&folder])?;

    let start = Instant::now();
    let model = Model::merge(&sources)?;
    println!("fom.first_load {:.1} ms", start.elapsed().as_secs_f64() * 1e3);
    println!("fom.input {:.2} MB", megabytes(&sources));
    println!("fom.load {:.1} ms", load_time(&sources));

    let (once, tenfold) = (copies(&sources, 1), copies(&sources, 10));
    let attributes = Model::merge(&tenfold)?.counts().attributes;
    assert_eq!(attributes, 10 * model.counts().attributes, "the copies must not merge into one");
    let (short, long) = (load_time(&once), load_time(&tenfold));
    println!("fom.input_tenfold {:.2} MB", megabytes(&tenfold));
    println!("fom.load_tenfold {long:.1} ms");
    println!("fom.load_growth {:.1} x", long / short);

    let toml = Source::new("converted.toml", model.convert(Format::Toml).text);
    println!("fom.load_toml {:.1} ms", load_time(&[toml]));
    let json = model.to_json();
    println!("fom.json {:.2} MB", json.len() as f64 / 1e6);
    println!("fom.load_json {:.1} ms", median_time(|| Model::from_json(json.as_bytes())));
    Ok(())
}

fn megabytes(sources: &[Source]) -> f64 {
    sources.iter().map(|source| source.content().len()).sum::<usize>() as f64 / 1e6
}

fn load_time(sources: &[Source]) -> f64 {
    // A source remembers its digest, so each run starts from fresh ones.
    let fresh = |source: &Source| Source::new(source.name(), source.content());
    median_time(|| Model::merge(&sources.iter().map(fresh).collect::<Vec<_>>()))
}

fn median_time(load: impl Fn() -> Result<Model, muster_fom::Error>) -> f64 {
    let time = |_| {
        let start = Instant::now();
        let _model = black_box(load().expect("it loaded before"));
        start.elapsed().as_secs_f64() * 1e3
    };
    let mut times: Vec<_> = (0..RUNS).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[RUNS / 2]
}

/// Copies of a set in which every name but the standard's has a prefix of its own.
fn copies(sources: &[Source], count: usize) -> Vec<Source> {
    let renamed = |copy: usize, source: &Source| {
        let mut text = String::from_utf8_lossy(source.content()).into_owned();
        for element in ["<name>", "<dataType>", "<representation>"] {
            text = text.replace(element, &format!("{element}C{copy}"));
            text = text.replace(&format!("{element}C{copy}HLA"), &format!("{element}HLA"));
        }
        // An alternative names an enumerator in the element that elsewhere holds a whole row.
        let mut pieces = text.split("<enumerator>");
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let is_name = piece.starts_with(char::is_alphanumeric) && !piece.starts_with("HLA");
            text += &format!(
                "<enumerator>{}{piece}",
                if is_name { format!("C{copy}") } else { String::new() }
            );
        }
        Source::new(source.name(), text + &format!("<!-- {copy} -->"))
    };
    (0..count).flat_map(|copy| sources.iter().map(move |source| renamed(copy, source))).collect()
}
