# frozen_string_literal: true

module MerakWorker
  # The tables that a look-up describes. It may not load the schema into the test database, since that empties it.
  module Schema
    class << self
      # During the block, a model on SQLite uses a database in memory that holds its schema.
      def in_memory(model, &block)
        config = model.connection_db_config
        return yield unless Database.sqlite?(config) && (file(config) || Database.missing_file?(config))

        original = ActiveRecord::Base.connection_db_config
        begin
          ActiveRecord::Base.establish_connection(config.configuration_hash.merge(database: ":memory:"))
          load_file(file(config)) if file(config)
          on_main_database(model, &block)
        ensure
          ActiveRecord::Base.establish_connection(original)
        end
      end

      # Any other database is read as it is.
      def notice(model)
        config = model.connection_db_config
        return {} if Database.sqlite?(config) || !file(config) || up_to_date?(config)

        { notice: "The test database lacks the current schema, so the columns may be missing or old. " \
                  "Running any test loads it." }
      end

      private

      def tasks
        ActiveRecord::Tasks::DatabaseTasks
      end

      def file(config)
        path = tasks.respond_to?(:schema_dump_path) ? tasks.schema_dump_path(config) : tasks.dump_filename(config.name)
        path if path && File.file?(path)
      end

      def load_file(path)
        return ActiveRecord::Migration.suppress_messages { load(path) } if path.end_with?(".rb")

        # SQLite makes its own tables itself.
        statements = File.read(path).gsub(/^CREATE TABLE sqlite_.*/, "")
        ActiveRecord::Base.connection_pool.with_connection { |link| link.raw_connection.execute_batch(statements) }
      end

      def on_main_database(model)
        own_name = model.connection_specification_name
        model.connection_specification_name = ActiveRecord::Base.connection_specification_name
        yield
      ensure
        model.connection_specification_name = own_name
      end

      def up_to_date?(config)
        tasks.schema_up_to_date?(config)
      rescue ActiveRecord::NoDatabaseError
        false
      end
    end
  end
end
