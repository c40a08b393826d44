# frozen_string_literal: true

module MerakWorker
  # Tests empty tables, and a stray DATABASE_URL can make any database the test one.
  module DatabaseGuard
    BUSY_MILLISECONDS = 5000

    class << self
      # Raises a refusal unless each database is empty, or marked for the tests.
      def check
        Database.configs.each { |config| refuse(config, problem_with(config)) }
      end

      # Before the tests, which may stub the environment.
      def note_checked
        @checked = Database.identities
        @environment = Rails.env.to_s
      end

      # For a database that a model connects to by itself. It may be another program's, and then has no mark.
      def check_further(config)
        return if Database.in_memory?(config) || @checked.include?(Database.identity(config))

        @checked << Database.identity(config)
        refuse(config, problem_with(config, needs_mark: false))
      end

      private

      def refuse(config, problem)
        return unless problem

        name = Text.relative(Database.identity(config))
        raise Refusal.new("not_a_test_database",
                          "The run was refused, because the database #{name} #{problem}. Check DATABASE_URL and " \
                          "database.yml. If the tests may empty it, mark it with " \
                          "`RAILS_ENV=test bin/rails db:environment:set`.")
      end

      def problem_with(config, needs_mark: true)
        return if Database.missing_file?(config)

        tables, metadata = Database.sqlite?(config) ? read_sqlite(config) : read(config)
        mark = metadata.find { |row| row["key"] == "environment" }&.fetch("value")
        return "is marked for the #{Text.short(mark)} environment" if mark && !test_environment?(mark)

        others = tables - [metadata_table, with_affixes(ActiveRecord::Base.schema_migrations_table_name)]
        "holds tables, and Rails has not marked it as a test database" if needs_mark && !mark && others.any?
      rescue ActiveRecord::NoDatabaseError
        nil
      rescue StandardError => e
        raise Refusal.new("app_error", "The test database could not be checked. #{Text.explain(e)}")
      end

      # The names of the tables, and the rows in which Rails keeps its mark.
      def read(config)
        Database.connect(config) do |connection|
          tables = connection.data_sources
          query = "SELECT * FROM #{connection.quote_table_name(metadata_table)}"
          [tables, tables.include?(metadata_table) ? connection.select_all(query).to_a : []]
        end
      end

      # From Rails 7.1 on, a connection through the adapter would change the file's journal mode.
      def read_sqlite(config)
        require "sqlite3"
        file = SQLite3::Database.new(Database.uri?(config) ? config.database : Database.identity(config))
        file.busy_timeout = BUSY_MILLISECONDS
        tables = file.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')").flatten
        file.results_as_hash = true
        metadata = tables.include?(metadata_table) ? file.execute(%(SELECT * FROM "#{metadata_table}")) : []
        [tables.grep_v(/\Asqlite_/), metadata]
      ensure
        file&.close
      end

      # A helper may choose an environment of its own, such as "ci".
      def test_environment?(mark)
        mark == (@environment || Rails.env) && !%w[development staging production].include?(mark)
      end

      def metadata_table
        with_affixes(ActiveRecord::Base.internal_metadata_table_name)
      end

      def with_affixes(table)
        "#{ActiveRecord::Base.table_name_prefix}#{table}#{ActiveRecord::Base.table_name_suffix}"
      end
    end
  end
end
