use merak_analysis::look_alikes::look_alikes;
use merak_analysis::sky::{Arrangement, Atlas, Relation, Sky, Star, sky};
use merak_analysis::{Item, StarKind};
use serde_json::json;

use crate::servers::{everything, filesystem, items, load};

fn redraw(items: &[Item], arrangement: Arrangement, atlas: &mut Atlas) -> Sky {
    sky(&items.iter().collect::<Vec<_>>(), None, arrangement, atlas)
}

fn draw(items: &[Item], arrangement: Arrangement) -> Sky {
    redraw(items, arrangement, &mut Atlas::default())
}

fn distance(a: &Star, b: &Star) -> f32 {
    (a.x - b.x).hypot(a.y - b.y)
}

fn star<'a>(sky: &'a Sky, key: &str) -> &'a Star {
    sky.stars.iter().find(|star| star.key == key).unwrap()
}

fn nearest<'a>(sky: &'a Sky, to: &Star) -> &'a Star {
    let others = sky.stars.iter().filter(|other| !std::ptr::eq(*other, to));
    others.min_by(|a, b| distance(a, to).total_cmp(&distance(b, to))).unwrap()
}

fn assert_no_pile(sky: &Sky) {
    for star in &sky.stars {
        let room = distance(star, nearest(sky, star)) / star.spacing;
        assert!(room > 0.4, "{} has {room} of the usual room among {} stars", star.key, sky.stars.len());
    }
}

/// The furthest that a star of both skies moves on screen, as a share of the view's shorter side.
fn furthest_move(before: &Sky, after: &Sky) -> f32 {
    let on_screen = |sky: &Sky, star: &Star| {
        let zoom = (1.4 / sky.width).min(1.0 / sky.height);
        (star.x * zoom, star.y * zoom)
    };
    let moves = before.stars.iter().filter_map(|old| {
        let new = after.stars.iter().find(|new| (&new.server, &new.key) == (&old.server, &old.key))?;
        let (from, to) = (on_screen(before, old), on_screen(after, new));
        Some((from.0 - to.0).hypot(from.1 - to.1))
    });
    moves.fold(0.0, f32::max)
}

#[test]
fn filesystem_readers_sit_together_and_so_do_its_directory_tools() {
    let sky = draw(&items("files", &filesystem()), Arrangement::Server);
    for word in ["read_", "director"] {
        let (group, rest): (Vec<_>, Vec<_>) = sky.stars.iter().partition(|star| star.key.contains(word));
        let mean = |from: &Star, to: &[&Star]| to.iter().map(|star| distance(from, star)).sum::<f32>();
        assert!(group.len() >= 4);
        for member in &group {
            assert!(nearest(&sky, member).key.contains(word), "{} is beside {}", member.key, nearest(&sky, member).key);
            assert!(mean(member, &group) / ((group.len() - 1) as f32) < 0.7 * mean(member, &rest) / rest.len() as f32);
        }
    }
}

#[test]
fn five_thousand_tools_group_by_subject_and_none_pile_up() {
    let sky = draw(&items("load", &load(5000)), Arrangement::Server);
    assert_no_pile(&sky);
    let subject = |star: &Star| star.key.split('_').nth(1).map(str::to_owned);
    let at_home = sky.stars.iter().filter(|star| subject(star) == subject(nearest(&sky, star))).count();
    assert!(at_home > 4900, "{at_home}");
    assert_eq!(sky.regions.len(), 12);
    assert!(sky.regions.iter().any(|region| region.word == "ticket"));
}

#[test]
fn tools_that_are_all_equal_or_all_unlike_do_not_pile_up() {
    let word =
        |n: usize| (0..4).map(|place| char::from(b"bcdfghjklm"[n / 10usize.pow(place) % 10])).collect::<String>();
    for count in [2, 3, 40, 1500] {
        for name in [|n| format!("tool_{n}"), |n| format!("{n}"), word] {
            let tools: Vec<_> = (0..count).map(|n| json!({"name": name(n)})).collect();
            assert_no_pile(&draw(&items("odd", &tools), Arrangement::Server));
        }
    }
    assert!(draw(&[], Arrangement::Meaning).stars.is_empty());
}

#[test]
fn the_same_catalog_gives_the_same_sky_in_any_order_and_from_a_saved_atlas() {
    let mut all = [items("files", &filesystem()), items("everything", &everything())].concat();
    for arrangement in [Arrangement::Server, Arrangement::Meaning] {
        let mut atlas = Atlas::default();
        let first = redraw(&all, arrangement, &mut atlas);
        all.reverse();
        assert_eq!(draw(&all, arrangement), first);
        let mut saved = serde_json::from_str(&serde_json::to_string(&atlas).unwrap()).unwrap();
        assert_eq!(redraw(&all, arrangement, &mut saved), first);
    }
}

#[test]
fn adding_or_removing_any_one_tool_moves_no_other_star_a_twentieth_of_the_view() {
    let (files, others) = (items("files", &filesystem()), items("everything", &everything()));
    let small = [&files[..2], &others[..2]].concat();
    let several = [files.clone(), others.clone(), items("load", &load(20))].concat();
    let (mut worst, mut worst_afresh) = (0.0f32, 0.0f32);
    for all in [files, others, small, several, items("load", &load(57))] {
        for arrangement in [Arrangement::Server, Arrangement::Meaning] {
            for odd_one in 0..all.len() {
                let rest = [&all[..odd_one], &all[odd_one + 1..]].concat();
                worst_afresh = worst_afresh.max(furthest_move(&draw(&rest, arrangement), &draw(&all, arrangement)));
                for (from, to) in [(&rest, &all), (&all, &rest)] {
                    let mut atlas = Atlas::default();
                    let before = redraw(from, arrangement, &mut atlas);
                    let after = redraw(to, arrangement, &mut atlas);
                    assert_no_pile(&after);
                    worst = worst.max(furthest_move(&before, &after));
                }
            }
        }
    }
    println!("furthest move: {:.1}% of the view; {:.0}% without the atlas", worst * 100.0, worst_afresh * 100.0);
    assert!(worst <= 0.05);
}

#[test]
fn a_server_that_grows_a_tool_at_a_time_stays_still_and_keeps_its_groups() {
    let all = items("files", &filesystem());
    let mut atlas = Atlas::default();
    let skies: Vec<Sky> = (1..=all.len()).map(|count| redraw(&all[..count], Arrangement::Server, &mut atlas)).collect();
    assert!(skies.windows(2).all(|pair| furthest_move(&pair[0], &pair[1]) <= 0.05));
    let last = skies.last().unwrap();
    assert_no_pile(last);
    assert!(nearest(last, star(last, "list_directory_with_sizes")).key.contains("director"));

    atlas.forget(&["files"]);
    assert_eq!(redraw(&all, Arrangement::Server, &mut atlas), draw(&all, Arrangement::Server));
}

#[test]
fn by_meaning_a_tool_sits_beside_its_like_from_another_server() {
    let rival = [json!({"name": "directoryListing", "description": "List the files and directories in a path."})];
    let all = [items("files", &filesystem()), items("everything", &everything()), items("rival", &rival)].concat();
    let sky = draw(&all, Arrangement::Meaning);
    assert!(nearest(&sky, star(&sky, "directoryListing")).key.contains("director"));
}

#[test]
fn lines_name_real_relations_and_stay_few() {
    let string = json!({"type": "string"});
    let takes = |name: &str, kind: &str| json!({"properties": {name: {"type": kind}}, "required": [name]});
    let tools = [
        json!({"name": "create_issue", "outputSchema": {"properties": {"id": string}}, "_meta": {"ui": {"resourceUri": "ui://card"}}}),
        json!({"name": "close", "inputSchema": takes("issueId", "string")}),
        json!({"name": "lookup", "inputSchema": takes("id", "string")}),
        json!({"name": "count", "inputSchema": takes("issue_id", "number")}),
    ];
    let mut all = [items("tracker", &tools), items("files", &filesystem())].concat();
    all.push(Item::read("tracker", StarKind::Resource, "ui://card", r#"{"name": "card"}"#));
    let sky = draw(&all, Arrangement::Server);
    let of = |relation| -> Vec<_> {
        let lines = sky.lines.iter().filter(|line| line.relation == relation);
        lines
            .map(|line| format!("{} {} {}", sky.stars[line.from].key, sky.stars[line.to].key, line.words.join(",")))
            .collect()
    };
    assert_eq!(of(Relation::Feeds), ["create_issue close issueId"]);
    assert_eq!(of(Relation::App), ["create_issue ui://card "]);
    assert!(of(Relation::Parameters).contains(&"read_file read_text_file path,tail,head".to_owned()));
    assert!(of(Relation::Alike).len() >= 8 && sky.lines.len() < sky.stars.len());
}

#[test]
fn look_alikes_and_equal_names_are_listed() {
    let files = filesystem();
    let all = [items("files", &files), items("backup", &files[4..5]), items("everything", &everything())].concat();
    let found = look_alikes(&all.iter().collect::<Vec<_>>(), None);
    let pairs: Vec<_> = found.pairs.iter().map(|pair| (&*pair.tools[0].name, &*pair.tools[1].name)).collect();
    assert_eq!(pairs[0], ("list_directory", "list_directory_with_sizes"));
    // One of these two names the other, so they are listed and are no finding.
    let told_apart = pairs.iter().position(|pair| *pair == ("read_file", "read_text_file")).unwrap();
    assert!(found.pairs[told_apart].likeness < 0.8);
    assert!(pairs.iter().all(|(a, b)| a[..4] == b[..4]), "{pairs:?}");
    assert_eq!(json!(found.equal_names), json!([{"name": "write_file", "servers": ["backup", "files"]}]));
}

#[test]
fn a_plural_of_the_same_word_and_a_tool_for_apps_are_no_look_alikes() {
    let pairs = |one: &str, other: &str, visibility: &str| {
        let description = "Returns the stored values for the current workspace, with their history and owner.";
        let tools = [
            json!({"name": one, "description": description}),
            json!({"name": other, "description": description, "_meta": {"ui": {"visibility": [visibility]}}}),
        ];
        let all = [items("s", &tools), items("everything", &everything())].concat();
        let found = look_alikes(&all.iter().collect::<Vec<_>>(), None);
        found.pairs.iter().filter(|pair| pair.tools[0].server == "s").count()
    };
    assert_eq!(pairs("get_team_workspace_config", "get_team_workspace_settings", "model"), 1);
    assert_eq!(pairs("get_team_workspace_config", "get_team_workspace_settings", "app"), 0);
    assert_eq!(pairs("get_team_workspace_setting", "get_team_workspace_settings", "model"), 0);
}

#[test]
fn a_label_drops_the_prefix_that_a_server_gives_its_tools() {
    let labels = |names: &str| {
        let tools: Vec<_> = names.split(' ').map(|name| json!({"name": name})).collect();
        draw(&items("s", &tools), Arrangement::Server)
            .stars
            .iter()
            .map(|star| &*star.label)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(labels("API-get-user API-post-page API-search"), "get-user post-page search");
    assert_eq!(labels("a.web_click a.web_close a.web_type ping"), "click close type ping");
    for unchanged in ["get_a get_b get_c put_d", "tool_1 tool_2 tool_3", "close web_close web_go web_type", "x_a x_b"] {
        assert_eq!(labels(unchanged), unchanged);
    }
}

#[test]
fn a_small_sky_names_its_groups() {
    let sky = draw(&items("files", &filesystem()), Arrangement::Server);
    let group = sky.regions.iter().find(|region| region.word == "directory").unwrap();
    assert!(group.stars.len() >= 3 && group.stars.iter().all(|&star| sky.stars[star].key.contains("director")));
}
