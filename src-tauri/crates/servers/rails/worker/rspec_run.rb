# frozen_string_literal: true

module MerakWorker
  # Runs RSpec files, with this class as the formatter.
  class RSpecRun
    NOTIFICATIONS = %i[start example_started example_finished message dump_summary].freeze
    # The filters that stand for a call's own `paths` and `example`.
    REQUESTED_FILTERS = %i[locations ids full_description].freeze

    class << self
      # What `bundle exec rspec` does before it reads its options.
      def prepare
        require "bundler/setup" if File.file?("Gemfile") || File.file?("gems.rb") || ENV["BUNDLE_GEMFILE"]
        load_rspec
        @random_seed = RSpec.configuration.seed
      end

      # What the options in `.rspec` load before the first spec.
      def load_required_files
        options = RSpec::Core::ConfigurationOptions.new([]).options
        RSpec.configuration.libs = options.fetch(:libs, [])
        RSpec::Core::RubyProject.add_to_load_path("lib", options.fetch(:default_path, "spec"))
        options.fetch(:requires, []).each { |file| require file }
      end

      # RSpec drew its seed during the boot, and the usual spec_helper.rb passed it to `srand` there.
      def after_fork(request)
        ordering = RSpec.configuration.ordering_manager
        ordering.instance_variable_set(:@seed, request[:seed] || rand(0xFFFF)) if ordering.seed == @random_seed
        srand(ordering.seed)
      end

      def call(request)
        RSpec::Core::Formatters.register(self, *NOTIFICATIONS)
        RSpec::Core::Runner.disable_autorun!
        status = RSpec::Core::Runner.run(arguments(request), $stderr, Run.runner_output(request))
        Run.emit :done
        exit status
      end

      private

      def load_rspec
        require "rspec/core"
      rescue LoadError
        raise Refusal.new("rspec_not_installed", "The app's bundle has no RSpec. Add rspec-rails to the Gemfile.")
      end

      def arguments(request)
        [
          "--format=#{name}", ("--format=progress" if request[:runner_output]), ("--fail-fast" if request[:fail_fast]),
          ("--seed=#{request[:seed]}" if request[:seed]), ("--example=#{request[:example]}" if request[:example]),
          *request[:paths].map { |path| location(path) }
        ].compact
      end

      def location(path)
        [path[:path], *path[:lines].map { |range| range[:start] }].join(":") + path[:ids].to_s
      end
    end

    def initialize(_output)
      # RSpec passes a stream, and the events go to their file instead.
    end

    # A forgotten `fit` or a tag in `.rspec` leaves examples out, and the rest may well pass.
    def start(_notification)
      Run.before_first_test
      configuration = RSpec.configuration
      { "only" => configuration.inclusion_filter, "no" => configuration.exclusion_filter }.each do |word, filter|
        tags = filter.rules.reject { |tag, _| REQUESTED_FILTERS.include?(tag) }
        Run.emit :notice, message: Text.short("RSpec ran #{word} examples tagged #{tags}.") if tags.any?
      end
    end

    def example_started(notification)
      Run.emit :started, **identify(notification.example)
    end

    def example_finished(notification)
      result = notification.example.execution_result
      example = identify(notification.example)
      Run.emit :finished, **example, status: result.status, **outcome(result, example)
    end

    # An error outside any example comes only as text, after the flag that tells it from other messages.
    def message(notification)
      return unless RSpec.world.non_example_failure && notification.message.match?(/\A\s*(An error|While loading)/)

      text, frames = Text.uncoloured(notification.message).lines.partition { |line| line !~ /\A\s*# / }
      frames = Text.frames(frames.map { |line| line.strip.delete_prefix("# ") })
      Run.emit :error, message: [Text.short(text.join), *frames].join("\n")
    end

    def dump_summary(_notification)
      configuration = RSpec.configuration
      Run.emit :seed, seed: configuration.seed if configuration.seed_used?
    end

    private

    def identify(example)
      Run.example(example.id, example.full_description, *example.metadata.values_at(:file_path, :line_number))
    end

    def outcome(result, example)
      return { message: Text.short(result.pending_message) } if result.status == :pending
      return {} unless (error = result.exception)

      is_expectation = error.class.name.to_s.start_with?("RSpec::")
      first = error.respond_to?(:all_exceptions) ? error.all_exceptions.first : error
      message = is_expectation ? Text.with_causes(error.message, first) : Text.explain(error)
      Run.failure(example, message, first.backtrace)
    end
  end
end
