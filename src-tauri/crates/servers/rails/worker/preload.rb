# frozen_string_literal: true

module MerakWorker
  # Loads once what every run would load, which is most of a short run's time. None of it is the app's code, and none
  # of it sets a test framework up: `rspec/rails` would change Minitest's runs, and `rails/test_help` RSpec's.
  module Preload
    SHARED = %w[
      minitest active_support/test_case action_controller action_controller/test_case
      action_dispatch/testing/integration action_view/test_case unicode_normalize/normalize
    ].freeze
    MINITEST = %w[rails/generators/test_case rails/test_unit/reporter].freeze
    RSPEC = %w[
      rspec/core rspec/expectations rspec/mocks rspec/core/formatters/base_text_formatter
      rspec/core/formatters/progress_formatter rspec/core/mocking_adapters/rspec rspec/support/differ
      rspec/matchers/built_in/eq rspec/matchers/built_in/be rspec/matchers/built_in/include rspec/matchers/built_in/has
    ].freeze
    ACTIVE_RECORD = %w[
      Base TestFixtures InternalMetadata SchemaMigration StatementCache Associations::CollectionProxy
      Associations::Builder::BelongsTo Associations::Builder::HasMany Associations::Builder::HasOne
      ConnectionAdapters::Column ConnectionAdapters::TransactionManager
    ].freeze

    module_function

    def call
      libraries = SHARED + (Dir.exist?("test") ? MINITEST : []) + (Dir.exist?("spec") ? RSPEC : [])
      libraries.each { |library| optionally { require library } }
      frameworks = Rails.application.config.eager_load_namespaces.grep(Module)
      frameworks.select { |framework| framework.name.match?(/\A(Active|Action)[A-Za-z]+\z/) }.each do |framework|
        optionally { framework.eager_load! }
      end
      optionally { [ActionController::Base, ActionView::Base] }
      active_record if Database.used?
      # Objects that have grown old are not marked again in each fork, which would copy their pages.
      Process.respond_to?(:warmup) ? Process.warmup : 3.times { GC.start }
    end

    def active_record
      optionally { require "active_record/fixtures" }
      ACTIVE_RECORD.each { |name| optionally { ActiveRecord.const_get(name) } }
      optionally { Database.current? }
    end

    # Whatever fails here fails again in the run that needs it, and is reported there.
    def optionally
      yield
    rescue StandardError, ScriptError
      nil
    end
  end
end
