- name: "Look before: {{ item.name }}"
  evaluate: {expression: "{{ item.expression }}"}
  become: "{{ item.become | default(true) }}"
  register: before
- name: "Change: {{ item.name }}"
  ansible.builtin.shell: "{{ item.change }}"
  become: true
- name: "Look after: {{ item.name }}"
  evaluate: {expression: "{{ item.expression }}"}
  become: "{{ item.become | default(true) }}"
  register: after
  failed_when: before.value == item.value or after.value != item.value
