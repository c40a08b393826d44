# frozen_string_literal: true

module MerakWorker
  # The app's test databases. Loading a schema into them is left to the test helper, as under the test runner.
  module Database
    class << self
      # Called with each connection that Active Record is about to use.
      attr_accessor :on_checkout

      def used?
        defined?(ActiveRecord::Railtie) ? true : false
      end

      def hook_into_checkout
        ActiveSupport.on_load(:active_record) do
          ActiveRecord::ConnectionAdapters::AbstractAdapter.set_callback(:checkout, :after) do
            Database.on_checkout&.call(self)
          end
        end
      end

      # Like `rails console --sandbox`: each connection works in a transaction that is never committed.
      def discard_writes
        self.on_checkout = lambda do |connection|
          connection.begin_transaction(joinable: false) unless connection.transaction_open?
        end
      end

      def identities
        configs.map { |config| identity(config) }
      end

      # So that no fork inherits a connection, and nothing blocks dropping the database.
      def disconnect
        return unless used?

        handler = ActiveRecord::Base.connection_handler
        is_recent = handler.respond_to?(:each_connection_pool)
        (is_recent ? handler.connection_pool_list(:all) : handler.all_connection_pools).each(&:disconnect!)
      end

      # A connection of our own, which leaves the app's as they are.
      def connect(config, &block)
        pool = ActiveRecord::ConnectionAdapters::ConnectionHandler.new.establish_connection(config)
        pool.with_connection(&block)
      ensure
        pool&.disconnect!
      end

      def sqlite?(config)
        config.adapter.include?("sqlite")
      end

      def uri?(config)
        config.database.start_with?("file:")
      end

      # Connecting would create it.
      def missing_file?(config)
        sqlite?(config) && !uri?(config) && !File.exist?(identity(config))
      end

      # Those that outlast a process.
      def configs
        return [] unless used?

        base = ActiveRecord::Base
        all = [base.connection_db_config, *base.configurations.configs_for(env_name: Rails.env)]
        all.reject { |config| in_memory?(config) }.uniq { |config| identity(config) }
      end

      def in_memory?(config)
        config.database.to_s.match?(/:memory:|mode=memory/)
      end

      # A name that is equal wherever two apps mean the same database. It holds no password.
      def identity(config)
        return sqlite_file(config) if sqlite?(config)

        host = [nil, "127.0.0.1", "::1"].include?(config.host) ? "localhost" : config.host
        # The port is left out, since one app may name the default and another not. At worst, a run waits needlessly.
        "#{config.database} on #{host}"
      end

      private

      def sqlite_file(config)
        path = File.expand_path(config.database, ROOT)
        Dir.exist?(File.dirname(path)) ? File.realdirpath(path) : path
      end
    end
  end
end
