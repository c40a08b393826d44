# frozen_string_literal: true

module MerakWorker
  # Runs RSpec files, with this class as the formatter.
  class RSpecRun
    NOTIFICATIONS = %i[start example_started example_finished message dump_summary].freeze
    # The filters that stand for a call's own `paths`.
    FILTERS_OF_PATHS = %i[locations ids].freeze

    class << self
      attr_reader :request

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
        @request = request
        RSpec::Core::Formatters.register(self, *NOTIFICATIONS)
        RSpec::Core::Runner.disable_autorun!
        status = RSpec::Core::Runner.run(arguments(request), $stderr, Run.runner_output(request))
        Run.emit :done
        exit status
      end

      def holds?(path, file)
        "#{File.expand_path(file)}/".start_with?("#{File.expand_path(path[:path])}/")
      end

      def location(path)
        [path[:path], *path[:lines].map { |range| range[:start] }].join(":") + path[:ids].to_s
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
          ("--no-fail-fast" if request[:runs_all]), *locations(request[:paths])
        ].compact
      end

      # RSpec would let a line narrow a file that is also asked for whole.
      def locations(paths)
        whole, parts = paths.partition { |path| location(path) == path[:path] }
        narrowing = parts.select { |part| whole.any? { |path| holds?(path, part[:path]) } }
        (paths - narrowing).map { |path| location(path) }
      end
    end

    def initialize(_output)
      # RSpec passes a stream, and the events go to their file instead.
      @files_with_examples = {}
    end

    # A forgotten `fit` or a tag in `.rspec` leaves examples out, and the rest may well pass.
    def start(_notification)
      Run.before_first_test
      configuration = RSpec.configuration
      Run.emit :error, message: "RSpec made a dry run, which executes no example." if configuration.dry_run?
      requested = FILTERS_OF_PATHS + (self.class.request[:example] ? [:full_description] : [])
      { "only" => configuration.inclusion_filter, "no" => configuration.exclusion_filter }.each do |word, filter|
        tags = filter.rules.reject { |tag, _| requested.include?(tag) }
        Run.emit :notice, message: Text.short("RSpec ran #{word} examples tagged #{tags}.") if tags.any?
      end
    end

    def example_started(notification)
      @files_with_examples[notification.example.metadata[:rerun_file_path]] = true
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

    def dump_summary(summary)
      notice_idle_paths if summary.failure_count.zero? && summary.example_count.positive?
      configuration = RSpec.configuration
      Run.emit :seed, seed: configuration.seed if configuration.seed_used?
    end

    private

    # A line above the first example, or an id that has gone, selects nothing.
    def notice_idle_paths
      idle = self.class.request[:paths].reject do |path|
        @files_with_examples.any? { |file, _| self.class.holds?(path, file) }
      end
      names = idle.map { |path| self.class.location(path) }.join(", ")
      Run.emit :notice, message: Text.short("RSpec ran no example of #{names}.") if idle.any?
    end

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
