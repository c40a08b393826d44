# frozen_string_literal: true

module MerakWorker
  # Runs RSpec files, with this class as the formatter.
  class RSpecRun
    NOTIFICATIONS = %i[example_started example_finished message dump_summary].freeze

    class << self
      def call(request)
        load_rspec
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
          *request[:paths].map { |path| [path[:path], *path[:lines]].join(":") + path[:ids].to_s }
        ].compact
      end
    end

    def initialize(_output)
      # RSpec passes a stream, and the events go to their file instead.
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

      message = error.class.name.to_s.start_with?("RSpec::") ? error.message : Text.explain(error)
      Run.failure(example, message, (error.try(:all_exceptions)&.first || error).backtrace)
    end
  end
end
