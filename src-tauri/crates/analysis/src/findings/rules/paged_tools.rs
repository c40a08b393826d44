use super::prelude::*;

pub const RULE: Rule = Rule {
    id: "paged-tools",
    group: RuleGroup::Hosts,
    severity: Severity::Warning,
    summary: "Tools past the first page, which some hosts never ask for.",
    fix: "Return all tools in one page.",
    basis: Basis::HostLimits,
    subject: Subject::Tools,
    check: Check::Listed(check),
};

fn check(listed: &Listed<'_>, hits: &mut Hits) {
    let listing = listed.lists.of(StarKind::Tool);
    let Some((first, spot)) = listing.first_page else { return };
    let message = match listing.items.len() - first {
        0 if listing.is_whole => return,
        0 => "The first page of tools has a nextCursor, and no further tool has been fetched".into(),
        later => format!("{later} of the {} tools come after the first page", listing.items.len()),
    };
    hits.add(message).at("tools/list: result.nextCursor").seen(spot).limit(hosts::limits(Aspect::FirstPage));
}
