# frozen_string_literal: true

module MerakWorker
  # Describes an Active Record model.
  class Model
    ENTRIES = 200

    def self.describe(name:, fields:)
      return LookUp.constant(name, nil, "model") unless Database.used?

      # The body of a model's class may ask for its columns.
      model = Schema.in_memory(ActiveRecord::Base) { LookUp.constant(name, ActiveRecord::Base, "model") }
      Schema.in_memory(model) { new(model).describe(fields) }
    end

    def initialize(model)
      @model = model
    end

    def describe(fields)
      lists = { "columns" => columns, "associations" => associations, "validators" => validators, "enums" => enums }
      shown = lists.slice(*fields).transform_values { |list| list.first(ENTRIES) }
      {
        name: @model.name, table_name: @model.table_name, primary_key: (@model.primary_key if table?),
        abstract_class: @model.abstract_class? == true, counts: lists.transform_values(&:size)
      }.merge(shown, missing_table, Schema.notice(@model))
    end

    private

    # Columns are read past Rails' caches, which may date from the boot.
    def database(&block)
      @model.connection_pool.with_connection(&block)
    rescue ActiveRecord::NoDatabaseError
      nil
    end

    def table?
      return @table if defined?(@table)

      @table = !@model.abstract_class? && database { |connection| connection.data_source_exists?(@model.table_name) }
    end

    def missing_table
      table? || @model.abstract_class? ? {} : { table_exists: false }
    end

    def columns
      all = table? ? database { |connection| connection.columns(@model.table_name) } : []
      all.reject { |column| @model.ignored_columns.include?(column.name) }.map do |column|
        default = Text.plain(column.default.nil? ? column.default_function : column.default)
        { name: column.name, type: column.type, sql_type: column.sql_type, null: column.null, default: default }
      end
    end

    def associations
      @model.reflect_on_all_associations.map do |link|
        polymorphic = link.polymorphic? ? true : false
        {
          name: link.name, macro: link.macro, class_name: (unless_broken { link.class_name } unless polymorphic),
          foreign_key: unless_broken { link.foreign_key }, through: link.options[:through], polymorphic: polymorphic
        }
      end
    end

    # Rails checks a `through` only when it is used, and one that leads nowhere should not hide the rest.
    def unless_broken
      yield
    rescue NameError, ActiveRecord::ActiveRecordError
      nil
    end

    def validators
      @model.validators.map do |validator|
        attributes = validator.try(:attributes) || []
        { name: validator.class.name, attributes: attributes, options: Text.plain(validator.try(:options) || {}) }
      end
    end

    def enums
      @model.defined_enums.map { |name, values| { name: name, values: values.first(ENTRIES).to_h } }
    end
  end
end
