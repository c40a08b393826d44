# frozen_string_literal: true

module MerakWorker
  # The app's test databases.
  module Database
    class << self
      def used?
        defined?(ActiveRecord::Railtie) ? true : false
      end

      # Names that are equal wherever two apps mean the same database. They hold no password.
      def identities
        configs.reject { |config| in_memory?(config) }.map do |config|
          next sqlite_file(config) if config.adapter.include?("sqlite")

          host = [nil, "127.0.0.1", "::1"].include?(config.host) ? "localhost" : config.host
          # The port is left out, since one app may spell the default and another not. At worst, a run waits needlessly.
          "#{config.database} on #{host}"
        end
      end

      def current?
        keeping_connection { outdated.empty? }
      end

      # Loads the schema where it differs, as `rails test` does. The supervisor holds the databases' locks meanwhile.
      def prepare
        keeping_connection { outdated.each { |config| load_schema(config) } }
        forget_columns if used?
      end

      # So that no fork inherits a connection or an old view of the tables, and nothing blocks dropping the database.
      def disconnect
        pools.each do |pool|
          pool.disconnect!
          (pool.try(:schema_reflection) || pool.schema_cache)&.clear!
        end
      end

      private

      def pools
        return [] unless used?

        handler = ActiveRecord::Base.connection_handler
        handler.respond_to?(:each_connection_pool) ? handler.connection_pool_list(:all) : handler.all_connection_pools
      end

      def tasks
        ActiveRecord::Tasks::DatabaseTasks
      end

      def configs
        used? ? ActiveRecord::Base.configurations.configs_for(env_name: Rails.env) : []
      end

      # Rails 7 moved these settings from the base class to the module.
      def setting(name)
        (ActiveRecord.respond_to?(name) ? ActiveRecord : ActiveRecord::Base).public_send(name)
      end

      def in_memory?(config)
        config.database.to_s.match?(/:memory:|mode=memory/)
      end

      def sqlite_file(config)
        path = File.expand_path(config.database, ROOT)
        Dir.exist?(File.dirname(path)) ? File.realdirpath(path) : path
      end

      def outdated
        configs.select { |config| setting(:maintain_test_schema) && schema?(config) && !up_to_date?(config) }
      end

      def schema?(config)
        file = tasks.respond_to?(:schema_dump_path) ? tasks.schema_dump_path(config) : tasks.dump_filename(config.name)
        file && File.exist?(file)
      end

      def up_to_date?(config)
        tasks.schema_up_to_date?(config)
      rescue ActiveRecord::NoDatabaseError
        false
      end

      def load_schema(config)
        ActiveRecord::Base.establish_connection(config)
        refuse_other_environments
        ActiveRecord::Migration.suppress_messages do
          in_memory?(config) ? tasks.load_schema(config) : tasks.reconstruct_from_schema(config)
        end
      end

      # A model that read its columns during the boot read those of the schema before.
      def forget_columns
        ActiveRecord::Base.descendants.select { |model| model.send(:schema_loaded?) }.each(&:reset_column_information)
      end

      # Loading a schema empties the database, and a stray DATABASE_URL can make any database the test one.
      def refuse_other_environments
        tasks.check_protected_environments!
      rescue ActiveRecord::NoDatabaseError
        nil
      rescue ActiveRecord::EnvironmentMismatchError, ActiveRecord::ProtectedEnvironmentError
        raise Refusal.new("not_a_test_database", "The test database was last used by another environment, so the " \
                                                 "schema was not loaded into it. Check DATABASE_URL and database.yml.")
      end

      # Rails 6.1 leaves the models connected to whichever database it looked at last.
      def keeping_connection
        return yield if configs.size < 2

        original = ActiveRecord::Base.connection_db_config
        begin
          yield
        ensure
          ActiveRecord::Base.establish_connection(original)
        end
      end
    end
  end
end
