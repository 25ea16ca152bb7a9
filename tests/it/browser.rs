//! The site in real Chromium.

use serde_json::json;

use crate::report::{CRASHER, GOOD, LIAR, MARKUP, odd_lab, publish};
use crate::support::web::{Browser, Server};

/// The console is empty, no error is shown, and nobody's text has become an element.
#[track_caller]
fn assert_sound(browser: &Browser) {
    assert_eq!(browser.console(), json!([]));
    let intruders = "#failure:not([hidden]), main img, main i, main script:not(#index), h1 ~ * h1";
    assert_eq!(
        browser.eval(&format!("document.querySelector('{intruders}')?.outerHTML")),
        json!(null)
    );
    let page = "document.documentElement";
    assert_eq!(browser.eval(&format!("{page}.scrollWidth <= {page}.clientWidth")), true);
}

#[track_caller]
fn visit(browser: &Browser, view: &str) {
    browser.click(&format!(".tabs [data-view={view}]"));
    browser.find(&format!("#bundle[aria-busy=false] .active[data-view={view}]"));
}

/// Picks every option of every menu in the view, and ends on each menu's first.
#[track_caller]
fn try_every_option(browser: &Browser) {
    let menus = browser
        .eval("[...document.querySelectorAll('.active select')].map(m => [m.name, m.length])");
    for menu in menus.as_array().unwrap() {
        for option in (1..=menu[1].as_u64().unwrap()).rev() {
            browser.click(&format!(".active select[name={}] :nth-child({option})", menu[0]));
            browser.find("#bundle[aria-busy=false]");
        }
    }
    assert_sound(browser);
}

#[test]
fn every_view_works_from_disk_and_shows_markup_as_text() {
    let Some(browser) = Browser::start() else { return };
    let lab = odd_lab();
    lab.edit("experiments/odd.toml", "\"liar\"", "\"honest\"");
    publish(&lab);
    lab.edit("experiments/odd.toml", "\"honest\"", "\"liar\"");
    publish(&lab);
    lab.planalyze(&["site", "--out", "../a sub/path"]).exits(0);
    let root = format!("file://{}/a sub/path", lab.temp.path().display());

    browser.open(&format!("{root}/index.html#key=s3cret"));
    browser.shows("h1", MARKUP);
    assert_sound(&browser);
    browser.click("article h2 a");
    browser.shows(".lead", MARKUP);
    browser.shows(".finding", &format!("{GOOD} solves 4 of 4 tasks, 1 more than {CRASHER}"));
    browser.shows("#cactus .legendtext", GOOD);
    browser.shows("#cactus .legendtext", CRASHER);
    try_every_option(&browser);
    browser.click(".bars th:nth-child(1) button");
    browser.shows(".bars tbody tr:last-child", LIAR);
    browser.click("#cactus [data-image=svg]");
    assert!(browser.downloaded("odd-cactus.svg").starts_with(b"<svg"));
    browser.click("#cactus [data-image=png]");
    assert!(browser.downloaded("odd-cactus.png").starts_with(b"\x89PNG"));
    browser.click("#theme");
    browser.find("[data-theme=dark] #cactus .main-svg[style*='rgb(27, 31, 38)']");

    browser.click(".checks summary");
    browser.click(".checks details[open] a");
    browser.shows("#run .pill", "invalid");
    browser.shows("#run pre", "(step p1 p0)");
    browser.shows("#run pre", MARKUP);
    assert_sound(&browser);
    browser.click("#run-close");

    for view in ["domains", "metrics", "changes", "compare", "tasks"] {
        visit(&browser, view);
        try_every_option(&browser);
    }
    browser.type_into("input[name=q]", "long");
    browser.shows("#task-count", "1–1 of 1");
    browser.type_into("#tasks td a", "\u{e007}");
    browser.shows("#run pre", "(step p3 p4)");
    let address = browser.eval("location.href");
    browser.open(address.as_str().unwrap());
    browser.shows("#run-title", &format!("{GOOD} on long_walk/p_4"));
    browser.shows("#task-count", "1–1 of 1");
    browser.type_into("#run-close", "\u{e00c}");
    browser.find("#run:not([open])");

    visit(&browser, "compare");
    browser.click("#matrix tr:first-child td:last-child a");
    browser.shows("#pair", &format!("{GOOD} solves all that {LIAR} solves, and 2 more"));
    browser.shows("#scatter .ytick", "unsolved");
    browser.shows("#scatter .ytitle", LIAR);
    browser.point_and_click("#scatter .scatterlayer .point");
    browser.shows("#run-title", " on ");
    browser.click("#run-close");
    browser.click("#pair a");
    browser.shows("#task-count", "1–2 of 2");

    visit(&browser, "outcomes");
    browser.point_and_click("#breakdown .barlayer .trace:last-child .point:last-child");
    browser.shows("#tasks tbody", "invalid");
    visit(&browser, "changes");
    browser.shows("#changes summary", "gains 0 and loses 2");
    visit(&browser, "cite");
    browser.shows(".copyable", "https://example.org/lab/experiments/odd/");
    browser.click("[data-file='odd.csv']");
    let csv = lab.planalyze(&["report", "odd", "--format", "csv"]).stdout;
    assert_eq!(browser.downloaded("odd.csv"), csv.as_bytes());
    assert_sound(&browser);

    let phone = json!({ "width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": false });
    browser.devtools("Emulation.setDeviceMetricsOverride", phone);
    for view in
        ["overview", "domains", "compare", "metrics", "outcomes", "tasks", "changes", "cite"]
    {
        visit(&browser, view);
        assert_sound(&browser);
    }
    for (link, selector, text) in [
        (".active dl dd:last-of-type a[href*='.html']:has(code)", ".banner", "has changed since"),
        ("nav a[href*=planners]", ".card", MARKUP),
        (".card", "tbody", CRASHER),
        ("nav a[href*=domains]", ".card", MARKUP),
        (".card", "pre", MARKUP),
        ("tbody a", "#run pre", "(step p3 p4)"),
    ] {
        browser.click(link);
        browser.shows(selector, text);
        assert_sound(&browser);
    }
    assert_eq!(browser.eval("new URLSearchParams(location.hash.slice(1)).get('key')"), "s3cret");
}

#[test]
fn a_served_partial_trial_says_so_and_reads_without_scripts() {
    let Some(browser) = Browser::start() else { return };
    let lab = odd_lab();
    lab.edit("experiments/odd.toml", "share", "repeats = 2\nshare");
    lab.run(&[]);
    lab.write("catalog/domains/walk/p5.pddl", crate::support::problem(5));
    let preview = Server::preview(&lab);
    let page = format!("http://127.0.0.1:{}/experiments/odd/", preview.port);

    browser.open(&format!("{page}#view=tasks&show=pending&metric=nonsense&page=-3"));
    browser.shows("#tasks tbody", "walk/p5");
    assert_eq!(browser.eval("typeof Plotly"), "undefined");
    browser.shows(".banner", "Trial results");
    browser.shows(".checks", "24 of 30 runs finished");
    browser.click("select[name=show] :first-child");
    browser.click("#tasks td a");
    browser.click("#run nav[aria-label=Repeats] a:last-child");
    browser.shows("#run [aria-current]", "Repeat 2: solved");
    browser.click("#run-close");
    visit(&browser, "overview");
    browser.shows("#cactus .gtitle", "Trial results, not published. The experiment is partial.");
    assert_sound(&browser);

    browser.devtools("Emulation.setScriptExecutionDisabled", json!({ "value": true }));
    browser.open(&page);
    assert_eq!(browser.eval("typeof Page"), "undefined");
    for table in [".bars", "#domain-table", "#matrix", "[data-view=metrics] table"] {
        browser.shows(table, LIAR);
    }
}
