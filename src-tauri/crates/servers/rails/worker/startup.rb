# frozen_string_literal: true

module MerakWorker
  # The app is booted by its own test helper, as under the test runner. This steps in at the moment of the boot.
  module Startup
    class << self
      def runner(framework)
        framework == "rspec" ? RSpecRun : MinitestRun
      end

      # The block is called in place of `Rails.application.initialize!`, and is given the original.
      def around_initialize(&block)
        hook = Module.new do
          define_method(:initialize!) do |*arguments|
            hook.remove_method(:initialize!)
            block.call(-> { super(*arguments) })
            self
          end
        end
        TracePoint.new(:class) do |event|
          next unless event.path.end_with?("/rails/application.rb") && event.self.name == "Rails::Application"

          event.self.prepend(hook)
          event.disable
        end.enable
      end

      # The code that follows the boot in the files that started it, as `[line, "file:number"]` pairs.
      def remaining_code
        caller_locations.select { |frame| Origin.own?(frame.path.to_s) }.map do |frame|
          lines = File.readlines(frame.path).map { |line| line.scrub.strip }.each.with_index(1).drop(frame.lineno)
          code = lines.reject { |line, _| line.empty? || line.start_with?("#") }
          code.map { |line, number| [line, "#{Text.relative(frame.path)}:#{number}"] }
        end.flatten(1)
      end

      # Takes stdin for the supervisor's messages, since a forgotten debugger would read them.
      def take_input
        $stdin.dup.tap { $stdin.reopen(File::NULL) }
      end
    end
  end
end
