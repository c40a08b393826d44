# frozen_string_literal: true

module MerakWorker
  # Answers a question about the app.
  module LookUp
    class << self
      def call(subject, request)
        finish_environment
        case subject
        when "routes" then Routes.page(**request)
        when "model" then Model.describe(**request)
        when "controller" then Controller.describe(**request)
        end
      ensure
        Database.disconnect
      end

      def constant(name, base, kind)
        found = name.safe_constantize
        return found if base && found.is_a?(Class) && found < base
        raise Refusal.new("not_a_#{kind}", "#{name} is not a #{kind}.") if found

        raise Refusal.new("#{kind}_not_found", "There is no #{kind} #{name}.#{suggestion(name, kind)}")
      end

      private

      # The worker waits inside `initialize!`, and config/environment.rb may go on after that line.
      def finish_environment
        return if @has_finished

        @has_finished = true
        Rails.application.define_singleton_method(:initialize!) { |*| self }
        load "#{ROOT}/config/environment.rb"
      end

      def suggestion(name, kind)
        return unless defined?(DidYouMean::SpellChecker)

        folders = ActiveSupport::Dependencies.autoload_paths.map(&:to_s).grep(%r{/#{kind}s\z})
        known = folders.flat_map { |folder| Dir.glob("**/*.rb", base: folder) }.map { |file| file[0..-4].camelize }
        likely = DidYouMean::SpellChecker.new(dictionary: known).correct(name).first
        " Did you mean #{likely}?" if likely
      end
    end
  end
end
