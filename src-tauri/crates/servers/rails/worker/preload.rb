# frozen_string_literal: true

module MerakWorker
  # Loads once what every run would load, which is most of a short run's time. None of it is the app's code, and
  # setting a test framework up is left to the test helper, unless that is its very next line.
  module Preload
    SHARED = %w[
      minitest active_support/test_case action_controller action_controller/test_case
      action_dispatch/testing/integration unicode_normalize/normalize
    ].freeze
    LOADED_BY_EVERY_RUN = /\A(active_record|active_support_test|action_controller_test|action_dispatch_integr)/.freeze
    MINITEST = %w[rails/generators/test_case rails/test_unit/reporter].freeze
    RSPEC = %w[
      rspec/core rspec/expectations rspec/mocks rspec/core/formatters/base_text_formatter
      rspec/core/formatters/progress_formatter rspec/core/mocking_adapters/rspec rspec/support/differ
      rspec/matchers/built_in/eq rspec/matchers/built_in/be rspec/matchers/built_in/include rspec/matchers/built_in/has
      rspec/core/profiler
    ].freeze
    ACTIVE_RECORD = %w[
      Base TestDatabases TestFixtures InternalMetadata SchemaMigration StatementCache Associations::CollectionProxy
      Associations::Builder::BelongsTo Associations::Builder::HasMany Associations::Builder::HasOne
      ConnectionAdapters::Column ConnectionAdapters::TransactionManager
    ].freeze

    module_function

    def call(runner)
      (SHARED + (runner == RSpecRun ? RSPEC : MINITEST)).each { |library| optionally { require library } }
      frameworks unless app_waits_for_a_framework?
      active_record if Database.used?
      optionally { require "rspec/rails" } if runner == RSpecRun && rspec_rails_comes_next?
    end

    def frameworks
      optionally { require "action_view/test_case" }
      namespaces = Rails.application.config.eager_load_namespaces.grep(Module)
      namespaces.select { |framework| framework.name.match?(/\A(Active|Action)[A-Za-z]+\z/) }.each do |framework|
        optionally { framework.eager_load! }
      end
      optionally { ActionController::Base } if defined?(ActionController::Base)
      optionally { ActionView::Base } if defined?(ActionView::Base)
    end

    # An `on_load` block of the app's must run only if a test uses its framework.
    def app_waits_for_a_framework?
      hooks, loaded = %i[@load_hooks @loaded].map { |name| ActiveSupport.instance_variable_get(name) }
      hooks.any? do |name, blocks|
        next if name.match?(LOADED_BY_EVERY_RUN) || loaded.fetch(name, []).any?

        blocks.any? { |block, _| Origin.own?(block.source_location&.first.to_s) }
      end
    end

    def rspec_rails_comes_next?
      line, = Startup.remaining_code.find { |code, _| !code.match?(/\Aabort.* if Rails\.env\.production\?\z/) }
      line.to_s.match?(%r{\Arequire ["']rspec/rails["']\z})
    end

    def active_record
      optionally { require "active_record/fixtures" }
      ACTIVE_RECORD.each do |name|
        optionally { ActiveRecord.const_get(name) if ActiveRecord.const_defined?(name) }
      end
    end

    # The app need not have each library. Any other error comes from its hooks, and leaves a class half loaded.
    def optionally
      yield
    rescue StandardError, ScriptError => e
      return if e.is_a?(LoadError) && Text.frames(e.backtrace&.take_while { |line| !line.start_with?("merak:") }).empty?

      ForkObstacles.add("loading Rails' libraries ahead of the tests raised #{Text.explain(e)}")
    end
  end
end
