definitions:
  - name: House style
    kind: skill
    config:
      instructions: Write plainly, in under 120 words.
  - name: Greeter
    kind: agent
    config:
      instructions: Look the company up, add it if it is new, and write to it.
      tool_ids: [crm.search, crm.create_company, email.send]
      skills: [House style]
      context: {sources: [crm, memory]}
  - name: Researcher
    kind: agent
    config:
      instructions: Say what the CRM knows of the company.
      tool_ids: [crm.search]
  - name: Half-written
    kind: agent
    state: draft
    config:
      instructions: Score the lead.
  - name: Chase payment
    kind: workflow
    config:
      root:
        type: sequence
        id: main
        steps:
          - type: tool
            id: invoice
            tool: email.send
            arguments: {to: ["{{ input.email }}"], subject: "Invoice {{ input.order }}", body: Please pay £120.}
          - type: wait
            id: paid
            event_type: order.paid
            correlation: {order: {$from: input.order}}
            timeout_seconds: 2592000
          - type: tool
            id: thank
            tool: email.send
            arguments: {to: ["{{ input.email }}"], subject: "Thank you for {{ input.order }}", body: We have it.}
      output: {total: {$from: steps.paid.event.total}}
  - name: Follow up
    kind: workflow
    config:
      root:
        type: sequence
        id: main
        steps:
          - {type: tool, id: add, tool: crm.create_company, arguments: {name: "{{ input.company }}"}}
          - {type: wait, id: pause, delay_seconds: 172800}
          - type: tool
            id: task
            tool: crm.create_activity
            arguments: {type: task, title: Call them, company_id: {$from: steps.add.id}}
  - name: Onboard
    kind: workflow
    config:
      root:
        type: parallel
        id: main
        steps:
          - {type: agent, id: greet, definition: Greeter, input: {company: "{{ input.company }}", email: "{{ input.email }}"}}
          - {type: approval, id: sign_off, summary: "Take {{ input.company }} on?"}
rules:
  - name: Approve every send
    action: "*"
    decision: require_approval
    conditions: {op: eq, path: effect, value: send}
    except_definitions: [Chase payment]
triggers:
  - name: New lead
    definition: Researcher
    event_type: lead.found
    input_builder: event
    input_config: {company: {$from: data.company}}
    enabled: true
  - name: Monday research
    definition: Researcher
    cron: 0 9 * * 1
    timezone: Europe/London
    input_config: {company: Example Robotics}
    enabled: true
