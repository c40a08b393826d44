mod checker;
mod coverage;
mod official_schemas;
mod rules;
mod script;
