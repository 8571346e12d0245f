//! PDF, office files, books, pages and notebooks, as `scripts/make-documents.sh` had real programs make them.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Home, column, string, zipped};

const LAST_PHRASE: &str = "the efficient officer salts the slipway twice";

fn made(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/data/documents/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn filed(name: &str) -> Home {
    let home = Home::new();
    let report = home.mine(name, made(name));
    assert_eq!(report["failed"], 0, "{report}");
    home
}

fn notebook(cells: &[&str]) -> String {
    let cell = |source: &&str| json!({ "cell_type": "code", "source": source, "outputs": [] });
    json!({ "nbformat": 4, "cells": Value::from_iter(cells.iter().map(cell)) }).to_string()
}

#[test]
fn each_kind_is_found_by_its_last_phrase_and_cites_its_place() {
    for (name, place) in [
        ("columns.pdf", "page 3 of"),
        ("restricted.pdf", "page 3 of"),
        ("handbook.docx", "‘Winter’ in"),
        ("handbook.odt", "‘Winter’ in"),
        ("handbook.epub", "‘Winter’ in"),
        ("handbook.html", "‘Winter’ in"),
        ("handbook.pptx", "slide 4 of"),
        ("handbook.odp", "slide 4 of"),
        ("handbook.ipynb", "cell 1 of"),
        ("ledger.xlsx", "sheet Winter, cells C5:C5 of"),
        ("ledger.xls", "sheet Winter, cells C5:C5 of"),
        ("ledger.ods", "sheet Winter, cells C5:C5 of"),
    ] {
        let home = filed(name);
        home.run(&["search", &format!("\"{LAST_PHRASE}\"")]).prints(&[&format!("{place} {name}")]);
        assert_eq!(home.json(&["mine", name, "--no-embed"])["added"], 0, "{name}");
    }
}

#[test]
fn tables_notes_and_other_scripts_are_kept() {
    for kind in ["docx", "odt", "epub", "html", "pptx", "odp"] {
        let text = filed(&format!("handbook.{kind}")).each("text").join("\n");
        for wanted in [
            "the long ferries, and the south quay the rest.",
            "North\t7.5 m\tØdegård\nSouth\t4 m\tMüller",
            "Dredged every second spring.",
            "Паром отходит в семь утра.",
            "連絡船は七時に出港します。",
            "Mention the broken gangway.",
        ] {
            assert!(text.contains(wanted), "{kind} lacks {wanted:?}:\n{text}");
        }
    }
}

#[test]
fn columns_are_read_in_order_and_what_was_struck_out_is_not() {
    for kind in ["pdf", "docx", "odt"] {
        let text = filed(&format!("columns.{kind}")).each("text").join(" ");
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        for wanted in [
            "A pilot boards at the outer buoy and stays on the bridge until the last line is fast.",
            "must ring the day before, and pays for the keeper's whole morning.",
            "連絡船は七時に出港します。 Το πλοίο αναχωρεί στις επτά.",
            "המעבורת יוצאת בשבע בבוקר",
            "تغادر العبارة في السابعة صباحا إلى دار السلام",
            "नौका सुबह सात बजे निकलती है",
            "North 7.5 m Ødegård",
        ] {
            assert!(text.contains(wanted), "{kind} lacks {wanted:?}:\n{text}");
        }
        // A PDF has it printed, with a line through it.
        assert_eq!(text.contains("Struck out"), kind == "pdf", "{kind}");
    }
}

#[test]
fn a_line_of_several_scripts_reads_as_it_was_typed() {
    let typed = String::from_utf8(made("sources/mixed.html")).unwrap();
    let typed: Vec<_> =
        typed.lines().filter_map(|it| Some(it.strip_suffix("</p>")?.split_once('>')?.1)).collect();
    for name in ["mixed.pdf", "mixed-printed.pdf"] {
        let text = filed(name).each("text").join("\n");
        assert_eq!(text.lines().filter(|it| !it.is_empty()).collect::<Vec<_>>(), typed, "{name}");
    }
}

#[test]
fn a_raised_number_stays_apart_from_the_one_before_it() {
    let typed = "On the 3rd we bought 10^6 nails, at 10^-2 each, for 450^12 crates.";
    let made_from_it = [".pdf", "-printed.pdf", ".docx", ".doc", ".odt", ".pptx"];
    for name in made_from_it
        .map(|end| format!("typeset{end}"))
        .iter()
        .map(String::as_str)
        .chain(["sources/typeset.html"])
    {
        let text = filed(name).each("text").join("\n");
        assert!(text.contains(typed), "{name}: {text}");
    }
}

#[test]
fn spaced_shifted_shadowed_and_broken_words_of_a_pdf_read_as_they_were_typed() {
    for name in ["typeset.pdf", "typeset-printed.pdf"] {
        let text = filed(name).each("text").join("\n").replace(['\n', '\t'], " ");
        for typed in [
            "WINTER TIMETABLE for all lines",
            "The night boat has no cabins left.",
            "M T W T F",
            "Pilot on duty until dawn",
            "Third-party deck-hands load sea-going flat-bottomed cargo-boats",
            "refrigerated containers and international correspondence.",
        ] {
            assert!(text.contains(typed), "{name}: {text}");
        }
    }
}

#[test]
fn a_sheet_shows_its_dates_and_numbers() {
    for kind in ["xlsx", "xls", "ods"] {
        let berths = filed(&format!("ledger.{kind}")).drawer("Berth");
        assert_eq!(
            berths["text"],
            "Berth\tDepth\tDredged\tKeeper\nNorth\t7.5\t2025-04-03\tØdegård"
        );
        assert_eq!(berths["regarding"], format!("sheet Berths, cells A1:D2 of ledger.{kind}"));
    }
}

#[test]
fn what_cannot_be_read_is_named_with_its_cause_and_the_rest_is_filed() {
    let home = Home::new();
    let mut bomb = zipped(&[("word/document.xml", b"<w:document/>")]);
    let directory = bomb.windows(4).position(|it| it == b"PK\x01\x02").unwrap();
    bomb[directory + 24..][..4].copy_from_slice(&(3_u32 << 30).to_le_bytes());
    let locked_book = zipped(&[
        ("mimetype", b"application/vnd.oasis.opendocument.text"),
        ("encrypted-package", b"x"),
    ]);
    let faults = [
        ("locked.pdf", made("locked.pdf"), "encrypted"),
        ("locked.odt", locked_book, "encrypted"),
        ("scanned.pdf", made("scanned.pdf"), "scanned"),
        ("cut.docx", made("handbook.docx")[..5000].to_vec(), "damaged"),
        ("cut.xls", made("ledger.xls")[..1500].to_vec(), "damaged"),
        ("cut.pdf", made("columns.pdf")[..40].to_vec(), "damaged"),
        ("cut.ipynb", made("handbook.ipynb")[..300].to_vec(), "damaged"),
        ("empty.pptx", Vec::new(), "empty"),
        ("bomb.docx", bomb, "unpack to 3072 MB, past the limit"),
        ("rich.doc", br"{\rtf1\ansi Tides}".to_vec(), "RTF"),
        ("wiki.doc", b"Date: 1 May\nContent-Type: multipart/related;".to_vec(), "web archive"),
        ("western.html", b"<p>caf\xe9</p>".to_vec(), "not UTF-8"),
    ];
    home.write("papers/sound.odt", made("handbook.odt"));
    for (name, bytes, cause) in &faults {
        home.write(&format!("papers/{name}"), bytes);
        home.run(&["mine", &format!("papers/{name}"), "--no-embed"]).says(1, &[name, cause]);
    }
    let report = home.json(&["mine", "papers", "--no-embed"]);
    assert_eq!(
        (&report["files"], &report["skipped"]["unreadable"]),
        (&json!(1), &json!(faults.len()))
    );
    for (name, _, cause) in faults {
        let names_it = |it: &Value| string(it).contains(name) && string(it).contains(cause);
        assert!(report["warnings"].as_array().unwrap().iter().any(names_it), "{name}: {report}");
    }
    assert_eq!(home.search(&["slipway"]).len(), 1);
}

#[test]
fn a_table_that_a_website_exported_as_a_workbook_is_read() {
    for table in [
        "\u{feff}\n<HTML><table><tr><td>North<td>7.5 m</table>",
        "<?xml version='1.0'?><Workbook><Row><Cell><Data>North</Data></Cell><Cell>7.5 m</Cell></Row>",
    ] {
        let home = Home::new();
        home.mine("berths.xls", table);
        assert_eq!(home.each("text"), ["North\t7.5 m"]);
    }
}

#[test]
fn what_a_cell_showed_only_as_a_page_is_kept() {
    let shown =
        |plain| json!({ "data": { "text/plain": plain, "text/html": "<b>High</b> at six" } });
    let outputs = [shown("<IPython.core.display.HTML object>"), shown("Low at noon")];
    let home = Home::new();
    home.mine("tides.ipynb", json!({ "cells": [{ "outputs": outputs }] }).to_string());
    assert_eq!(home.each("text"), ["High at six\n\nLow at noon"]);
}

#[test]
fn a_scanned_page_is_named_and_the_others_are_filed() {
    let home = Home::new();
    home.write("minutes.PDF", made("partly-scanned.pdf"));
    home.run(&["mine", "minutes.PDF", "--no-embed"]).says(0, &["not all could be read on page 2"]);
    home.run(&["search", "slipway"]).prints(&["page 3 of minutes.PDF"]);
}

#[test]
fn a_phrase_is_found_across_the_end_of_a_line() {
    let search = ["search", "\"until the last line is fast\""];
    filed("columns.pdf").run(&search).prints(&["page 1 of columns.pdf"]);
}

#[test]
fn slides_come_in_their_order_with_their_own_notes_whatever_the_file_is_called() {
    let links = |links: &[(&str, &str)]| -> String {
        let link = |(kind, to): &(&str, &str)| {
            format!("<Relationship Id='{to}' Type='x/{kind}' Target='{to}'/>")
        };
        links.iter().map(link).collect()
    };
    let words =
        |text| format!("<a:p><a:t>{text}</a:t><a:fld type='slidenum'><a:t>#</a:t></a:fld></a:p>");
    let order = "<p:sldIdLst><p:sldId id='7' r:id='slides/slide2.xml'/><p:sldId id='8' r:id='slides/slide1.xml'/></p:sldIdLst>";
    let files = [
        ("_rels/.rels", links(&[("officeDocument", "/ppt/presentation.xml")])),
        ("ppt/presentation.xml", order.to_owned()),
        (
            "ppt/_rels/presentation.xml.rels",
            links(&[("slide", "slides/slide1.xml"), ("slide", "slides/slide2.xml")]),
        ),
        ("ppt/slides/slide1.xml", words("Fares &amp; tolls")),
        ("ppt/slides/slide2.xml", words("Berths")),
        (
            "ppt/slides/_rels/slide2.xml.rels",
            links(&[("notesSlide", "../notesSlides/notesSlide1.xml")]),
        ),
        ("ppt/notesSlides/notesSlide1.xml", words("Speak slowly.")),
    ];
    let home = Home::new();
    home.mine("talk.docx", zipped(&files.each_ref().map(|(name, xml)| (*name, xml.as_bytes()))));
    assert_eq!(home.each("text"), ["Berths\n\nSpeak slowly.", "Fares & tolls"]);
    assert_eq!(home.each("regarding"), ["slide 1 of talk.docx", "slide 2 of talk.docx"]);
}

#[test]
fn a_section_that_moves_cites_its_new_place() {
    let home = Home::new();
    home.mine("tides.ipynb", notebook(&["plot(tides)", "gone()"]));
    let report = home.mine("tides.ipynb", notebook(&["import tides", "plot(tides)"]));
    assert_eq!((&report["added"], &report["retired"]), (&json!(1), &json!(1)));
    assert_eq!(home.drawer("plot")["regarding"], "cell 2 of tides.ipynb");
    assert_eq!(
        column(&home.json(&["search", "plot"])["hits"], "regarding"),
        ["cell 2 of tides.ipynb"]
    );
}

#[test]
fn what_is_private_or_secret_stays_out_of_texts_and_citations() {
    let home = Home::new();
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    home.mine(
        "notes.html",
        format!(
            "<h1>Open <private>walrus</private></h1><p>One.<private><h2>Narwhal</h2><p>Beluga.</private> Two.\
             <h2>The token of the ferry's kiosk is {token}</h2><p>Three."
        ),
    );
    home.run(&["search", "Two"]).prints(&["Two."]);
    for word in ["walrus", "narwhal", "beluga"] {
        assert_eq!(home.traces(word), [""; 0]);
    }
    assert!(!home.run(&["list"]).stdout.contains(&token[..10]));
}

#[test]
fn a_projects_pages_stay_source_and_text_of_any_name_stays_text() {
    let home = Home::new();
    home.write("ferry/.git/HEAD", "ref: refs/heads/main\n");
    home.write("ferry/index.html", "<p id=fare>Two coins</p>");
    home.write("ferry/notes.doc", "Plain words.");
    home.write("ferry/paper", made("columns.pdf"));
    home.json(&["mine", "ferry", "--no-embed"]);
    assert_eq!(home.each("text")[..2], ["<p id=fare>Two coins</p>", "Plain words."]);
    home.run(&["search", "slipway"]).prints(&["page 3 of paper"]);
    assert_eq!(
        Home::new().json(&["mine", home.path("ferry").to_str().unwrap(), "--mode", "convos"])["added"],
        0
    );
}
