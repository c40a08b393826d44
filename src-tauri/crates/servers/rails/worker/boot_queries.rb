# frozen_string_literal: true

module MerakWorker
  # Notes what the boot asks of the database, so that the same can be asked again before each call.
  module BootQueries
    READING = /\A[\s(]*(SELECT\b|SHOW\b|PRAGMA\b[^=]*\z)/i.freeze
    # Rails' names for the statements with which it sets a connection up.
    HOUSEKEEPING = %w[SCHEMA TRANSACTION].freeze

    class << self
      def record(&block)
        queries = Hash.new { |all, config| all[config] = [] }
        ActiveSupport::Notifications.subscribed(->(*, query) { note(query, queries) }, "sql.active_record", &block)
        Database.disconnect
        queries.each do |config, own|
          BootInputs.asked(config, "what the boot read from the database") { answers(config, own.uniq) }
        end
      end

      private

      def note(query, queries)
        pool = query[:connection]&.pool
        return unless pool.is_a?(ActiveRecord::ConnectionAdapters::ConnectionPool)

        # After an error PostgreSQL refuses the rest of the transaction that the worker's boot runs in.
        ForkObstacles.add("a query fails during the boot") if query[:exception]
        if query[:sql].b.match?(READING)
          queries[pool.db_config] << query.values_at(:sql, :binds)
        elsif !HOUSEKEEPING.include?(query[:name])
          ForkObstacles.add("the boot writes to the database")
        end
      end

      def answers(config, queries)
        Database.connect(config) do |connection|
          queries.map do |sql, binds|
            connection.exec_query(sql, "SCHEMA", binds).rows
          rescue ActiveRecord::ActiveRecordError => e
            e.class
          end
        end
      rescue ActiveRecord::ActiveRecordError => e
        e.class
      end
    end
  end
end
